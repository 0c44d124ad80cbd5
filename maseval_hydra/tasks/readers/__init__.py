"""One reader per file format. A reader is a module with two functions:

- `matches(data) -> bool` tells its format by the shape of a parsed file: a list of rows for JSON Lines, else
  whatever the JSON or YAML holds.
- `read(data, path) -> Iterator[tuple[str, dict]]` yields, for each task, its place in the file (such as
  "case 3") and its fields in our own format, which the loader validates.

Its `NAMES`, if any, say what the format calls our fields, for error messages. Tables go by suffix to `table`.
"""

from collections.abc import Iterator
from importlib import import_module
from types import ModuleType
from typing import Any

READERS = ("maseval", "any_agent", "ag2", "ga_bench", "humaneval", "gsm8k", "native")


def reader_for(data: Any) -> ModuleType | None:
    readers = (import_module(f"{__name__}.{name}") for name in READERS)
    return next((reader for reader in readers if reader.matches(data)), None)


def entries(data: Any, key: str) -> list[Any]:
    """The items of a bare list, of the list under `key`, or else the one item that the file is."""
    if isinstance(data, dict) and isinstance(data.get(key), list):
        data = data[key]
    return data if isinstance(data, list) else [data]


def any_has(items: list[Any], *keys: str) -> bool:
    return any(key in item for key in keys for item in items if isinstance(item, dict))


def placed(items: list[Any], noun: str) -> Iterator[tuple[str, Any]]:
    """Each item with its line where the parser knows it, else with its number."""
    for number, item in enumerate(items, 1):
        yield f"line {item.line}" if hasattr(item, "line") else f"{noun} {number}", item
