"""From a file's bytes to Arrow tables, for extracts and for anyone's table alike."""
