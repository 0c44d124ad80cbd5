"""Choose trials with `KEY=VALUE` words, alike from the journal and from a file."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from maseval_hydra.errors import InputError, unknown

Filters = dict[str, list[str]]
"""For each key, the words of which one must name a trial's value."""


def parse_filters(words: Iterable[str]) -> Filters:
    filters: Filters = {}
    for word in words:
        key, equals, values = word.partition("=")
        if not equals:
            raise InputError(f"a filter is KEY=VALUE, such as topology=multi, not {word!r}")
        if key in filters:
            raise InputError(f"the filter {key} is given twice; for either of two values, write {key}=A,B")
        filters[key] = [values, *values.split(",")]
    return filters


def select(frame: pd.DataFrame, filters: Filters, keys: Collection[str]) -> pd.DataFrame:
    """The rows that match every filter. A filter is on `tags.TAG`, or on a column that is among `keys`."""
    for key, words in filters.items():
        if key.startswith("tags."):
            values = [(tags or {}).get(key.removeprefix("tags.")) for tags in cells(frame, "tags")]
        elif key in keys:
            values = list(cells(frame, key))
        else:
            raise InputError(unknown("filter", key, [*keys, "tags.TAG"]))
        frame = frame.loc[[any(_names(word, key, value) for word in words) for value in values]]
    return frame


def cells(frame: pd.DataFrame, name: str) -> NDArray[Any]:
    """A column's cells, with None for a missing one."""
    if name not in frame:
        return np.full(len(frame), None)
    return frame[name].to_numpy(object, na_value=None)  # type: ignore[call-overload]


def _names(word: str, key: str, value: Any) -> bool:
    if isinstance(value, list):
        return any(_names(word, key, item) for item in value)
    if key == "task_id":  # 007 and 7 may be two tasks, as may a and A.
        return bool(word == value)
    if isinstance(value, int | float) and not isinstance(value, bool):
        with suppress(ValueError):
            return float(word) == value
    word, text = word.lower(), str(value).lower()
    if key == "model":
        return word in (text, text.partition("/")[0], text.rpartition("/")[2])
    return word in (text, "null" if value is None else text.replace(",", "."))
