"""One reader per file format. A reader is a module with two functions:

- `matches(data) -> bool` tells its format by the shape of a parsed file: a list of rows for JSON Lines, else
  whatever the JSON or YAML holds.
- `read(data, path) -> Iterator[tuple[str, dict]]` yields, for each task, its place in the file (such as
  "case 3") and its fields in our own format, which the loader validates.
"""
