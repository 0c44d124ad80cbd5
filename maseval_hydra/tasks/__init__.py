"""Tasks: their shape, one reader per file format, and subsets."""
