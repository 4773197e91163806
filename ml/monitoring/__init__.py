"""What changes over time: drift of the features, and the identity of segments."""
