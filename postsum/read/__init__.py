"""Sources of bytes, and one reader for each format."""
