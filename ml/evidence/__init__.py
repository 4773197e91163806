"""Whether the segments are real: nulls, stability, the search for groups, and the verdict."""
