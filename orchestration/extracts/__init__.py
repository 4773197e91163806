"""Finding, reading, fetching and generating extracts."""
