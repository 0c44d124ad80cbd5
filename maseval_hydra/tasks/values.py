"""Keep a value's spelling from parsing until it is known whether text or a number is meant."""

import math
from typing import Any, Self

from pydantic_core import to_jsonable_python

MAX_DEPTH = 64
TOO_DEEP = f"it is nested deeper than the limit of {MAX_DEPTH} levels"
TEXT_FIELDS = frozenset(
    ("id", "prompt", "persona", "gold", "candidates", "answer", "name", "value", "values", "pattern", "criteria")
)


class Located(dict[str, Any]):
    """A mapping that knows the line it starts on."""

    __slots__ = ("line",)
    line: int

    @classmethod
    def at(cls, line: int, items: Any = ()) -> Self:
        made = cls(items)
        made.line = line
        return made


class Spelled:
    """A number or a boolean, such as `1.10` or `TRUE`, that would print another way than it was typed."""

    text: str

    @classmethod
    def of(cls, value: Any, text: str) -> Self:
        made = cls(value)  # type: ignore[call-arg]
        made.text = text
        return made

    def __str__(self) -> str:
        return self.text


class SpelledNumber(Spelled, float):
    pass


class SpelledTruth(Spelled, int):
    pass


def decimal(text: str) -> float | str:
    value = float(text)
    if repr(value) == text:
        return value
    return SpelledNumber.of(value, text) if math.isfinite(value) else text


def as_typed(value: Any) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def settle(fields: dict[str, Any]) -> dict[str, Any]:
    """A task's fields in JSON's types alone, with text as it was typed wherever text is expected."""
    settled = _with_text(fields)
    for key in ("evaluators", "solution"):
        if isinstance(items := settled.get(key), dict | list | tuple):
            settled[key] = [_with_text(item) for item in ([items] if isinstance(items, dict) else items)]
    if isinstance(tags := settled.get("tags"), dict):
        settled["tags"] = _with_text(tags, frozenset())
    return _plain(settled, 0)


def _with_text(mapping: Any, text_fields: frozenset[str] = TEXT_FIELDS) -> Any:
    """In any other field, `1.10` becomes text too: a field typed as a number reads it, and a text field keeps it."""
    # The `state` evaluator compares its fields with an environment's data, so they are read as that is.
    if not isinstance(mapping, dict) or mapping.get("type") == "state":
        return mapping
    return {key: v if type(v) is str else _text(v, key in text_fields) for key, v in mapping.items()}


def _text(value: Any, expected: bool, listed: bool = False) -> Any:
    if isinstance(value, list) and not listed:
        return [_text(item, expected, True) for item in value]
    if isinstance(value, SpelledNumber) or (expected and isinstance(value, bool | SpelledTruth)):
        return as_typed(value)
    return value


def _plain(value: Any, depth: int) -> Any:
    if depth > MAX_DEPTH:
        raise ValueError(TOO_DEEP)
    # Most of a task is ASCII text, and passing over it in place saves most of the calls.
    if isinstance(value, dict):
        return {
            k if type(k) is str and k.isascii() else _plain(as_typed(k), depth): (
                v if type(v) is str and v.isascii() else _plain(v, depth + 1)
            )
            for k, v in value.items()
        }
    if isinstance(value, list | tuple):
        return [v if type(v) is str and v.isascii() else _plain(v, depth + 1) for v in value]
    if isinstance(value, str):
        return value.encode().decode()  # Refuses half a surrogate pair.
    if isinstance(value, Spelled):
        return float(value.text) if isinstance(value, float) else bool(value)
    return value if value is None or type(value) in (int, float, bool) else to_jsonable_python(value)
