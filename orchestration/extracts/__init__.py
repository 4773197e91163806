"""An extract's tables, the landing area, and filling it from a database or with the public files."""
