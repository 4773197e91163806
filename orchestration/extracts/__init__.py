"""An extract's tables, the landing area, and fetching the public files."""
