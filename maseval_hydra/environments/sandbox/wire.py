"""Plain data as text: all that crosses the sandbox's wall. Both sides use this file.

It is JSON, in which an object with one key names a type that JSON lacks. Decoding makes built-in values only, so
nothing that comes out of the sandbox has methods of its own.
"""

import json
from typing import Any

MAX_CHARACTERS = 4_000_000
MAX_DEPTH = 100
COLLECTIONS: dict[str, Any] = {"tuple": tuple, "set": set, "frozenset": frozenset, "dict": dict}


def encode(value: object) -> str:
    return _bounded(json.dumps(_pack(value, 0), separators=(",", ":")))


def decode(text: str) -> Any:
    try:
        return _unpack(json.loads(_bounded(text)), 0)
    except (TypeError, KeyError, RecursionError) as error:
        raise ValueError("the value is malformed") from error


def _bounded(text: str) -> str:
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"the value takes more than {MAX_CHARACTERS:,} characters")
    return text


def _deeper(depth: int) -> int:
    if depth >= MAX_DEPTH:
        raise ValueError("the value is nested too deeply")
    return depth + 1


def _pack(value: object, depth: int) -> object:
    if isinstance(value, int):
        # Python refuses very long decimal numbers, but not hexadecimal ones.
        return value if value.bit_length() < 64 else {"int": hex(value)}
    if value is None or isinstance(value, (str, float)):
        return value
    if isinstance(value, (bytes, bytearray)):
        return {"bytes": value.hex()}
    depth = _deeper(depth)
    if isinstance(value, list):
        return [_pack(item, depth) for item in value]
    for name, kind in COLLECTIONS.items():
        if isinstance(value, kind):
            return {name: [_pack(item, depth) for item in (map(list, value.items()) if kind is dict else value)]}
    raise ValueError(f"a value of type {type(value).__name__} is not plain data")


def _unpack(value: Any, depth: int) -> object:
    if isinstance(value, list):
        depth = _deeper(depth)
        return [_unpack(item, depth) for item in value]
    if not isinstance(value, dict):
        return value
    [(name, content)] = value.items()
    if name == "int":
        return int(content, 16)
    if name == "bytes":
        return bytes.fromhex(content)
    return COLLECTIONS[name](_unpack(content, depth))
