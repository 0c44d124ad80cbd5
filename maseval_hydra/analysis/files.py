"""Read an exported table of trials, or anyone's with `task_id`, `seed`, `passed` and the condition's columns."""

import json
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from maseval_hydra.analysis.export import FORMULA
from maseval_hydra.errors import InputError, explain
from maseval_hydra.numerals import parse_number
from maseval_hydra.tasks.tables import read_table, readings
from maseval_hydra.tracking.results import COUNTS, MEASURES

REQUIRED = ("task_id", "seed", "passed")
DETAILS = ("answer", "error", "agents", "evaluations", "signals", "not_applied", "record")
NESTED: dict[str, TypeAdapter[Any]] = {
    "tags": TypeAdapter(dict[str, Any]),
    "agents": TypeAdapter(dict[str, dict[str, float | None]]),
    "evaluations": TypeAdapter(list[dict[str, Any]]),
    "signals": TypeAdapter(list[str]),
}
ROW = TypeAdapter(dict[str, Any])
MISSING = {"", "-", "na", "n/a", "#n/a", "<na>", "nan", "null", "none"}
TRUTH = {
    **dict.fromkeys(("true", "t", "yes", "y", "pass", "passed", "1", "1.0", "wahr", "vrai", "verdadero"), True),
    **dict.fromkeys(("false", "f", "no", "n", "fail", "failed", "0", "0.0", "falsch", "faux", "falso"), False),
}
GROUPED_BY_POINT = re.compile(r"[1-9]\d{0,2}\.\d{3}")


def read_results(path: Path, details: bool = True) -> pd.DataFrame:
    """The table as `load_results` would give it; without `details`, only the columns that `compare` reads."""
    try:
        frame = _read(path, () if details else DETAILS)
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot be read: {error}") from error
    if frame.empty:
        raise InputError(f"{path}: has no trials")
    frame.columns = [str(name).strip().lower() for name in frame]
    if missing := [name for name in REQUIRED if list(frame).count(name) != 1]:
        raise InputError(f"{path}: needs one column each for {', '.join(missing)}; it has {', '.join(frame.columns)}")
    commas = cache(partial(_has_decimal_commas, frame))  # Asked only when a cell such as 1,234 can be read both ways.
    parsers: dict[str, Callable[[Any], Any]] = {"task_id": _task_id, "passed": _truth}
    parsers |= {name: partial(_number, name, commas) for name in (*MEASURES, *COUNTS)}
    parsers |= {name: partial(_nested, kind) for name, kind in NESTED.items()}
    parsers |= dict.fromkeys(("answer", "error", "trial_id", "job_id", "task_hash", "grading_id", "sweep_id"), _text)
    parsed = {name: _parse(path, frame[name], parsers.get(name, _setting)) for name in frame.columns}
    if "job_id" not in parsed:  # typed by hand, perhaps
        parsed |= {name: _one_spelling(parsed[name]) for name in parsed.keys() - parsers.keys()}
    frame = pd.DataFrame(parsed, frame.index).astype({"passed": "boolean"})
    if (stray := frame.drop(columns="task_id").isna().all(axis=1)).any():
        raise InputError(f"{path}, line {stray.idxmax()}: it has nothing but a task_id; remove it or give its seed")
    return frame.reset_index(drop=True)


def _read(path: Path, unwanted: tuple[str, ...]) -> pd.DataFrame:
    """The raw cells, indexed by line."""

    def without(row: dict[str, Any]) -> dict[str, Any]:
        for name in unwanted:
            row.pop(name, None)
        return row

    suffix = path.suffix.lower()
    if suffix == ".parquet":
        frame = pd.read_parquet(path).reset_index(drop=True).drop(columns=list(unwanted), errors="ignore")
        return frame.set_axis(frame.index + 1)
    if suffix in (".csv", ".tsv"):
        rows = {number: without(row) for number, row in read_table(path, required=REQUIRED)}
    elif suffix in (".jsonl", ".ndjson"):
        with path.open(encoding="utf-8-sig") as lines:
            rows = {n: without(_object(path, n, line)) for n, line in enumerate(lines, 1) if line.strip()}
    else:
        raise InputError(f"{path}: give a .csv, .jsonl or .parquet file")
    return pd.DataFrame(list(rows.values()), index=list(rows), dtype=object)


def _object(path: Path, number: int, line: str) -> Any:
    try:
        return ROW.validate_json(line)
    except ValueError as error:
        raise InputError(f"{path}, line {number}: {explain(error)}; write one trial on each line") from error


def _parse(path: Path, column: pd.Series, parse: Callable[[Any], Any]) -> pd.Series:
    """Each distinct cell is parsed once."""
    try:
        codes, distinct = pd.factorize(column.to_numpy(object))
    except TypeError:  # lists and objects
        codes, distinct = np.where(column.isna(), -1, column.notna().cumsum() - 1), column.dropna().to_numpy(object)
    values = []
    try:
        for cell in [*distinct, None] if (codes < 0).any() else distinct:
            values.append(parse(cell))
    except ValueError as error:
        line = column.index[int(np.argmax(codes == (len(values) if len(values) < len(distinct) else -1)))]
        place, cause = (
            "row" if path.suffix.lower() == ".parquet" else "line",
            explain(error).removeprefix("ValueError: "),
        )
        raise InputError(f"{path}, {place} {line}: {column.name} is {str(cell)[:60]!r}: {cause}") from error
    return pd.Series(values).take(codes).set_axis(column.index)


def _text(cell: Any) -> str | None:
    text = "" if cell is None else str(cell)
    # An export guards what a spreadsheet would run as a formula with an apostrophe.
    return (text[1:] if text[:1] == "'" and re.match(FORMULA, text[1:]) else text) or None


def _task_id(cell: Any) -> str:
    if not (text := (_text(cell) or "").strip()):
        raise ValueError("every trial needs a task")
    return text


def _setting(cell: Any) -> Any:
    """Text that is plainly a number becomes one, as it was before the export. 1.10 stays text, apart from 1.1."""
    if not isinstance(cell, str):
        return cell
    text = (_text(cell.strip()) or "").strip()
    if re.fullmatch(r"-?(0|[1-9]\d{0,14})(\.(0|\d{0,14}[1-9]))?", text):
        return json.loads(text)
    return text or None


def _one_spelling(values: pd.Series) -> pd.Series:
    """`Single`, `single.` and `single` are one setting, under its commonest spelling."""
    commonest: dict[str, str] = {}
    usual = {
        text: commonest.setdefault(unicodedata.normalize("NFKC", text).casefold().rstrip("."), text)
        for text, _ in Counter(value for value in values if isinstance(value, str)).most_common()
    }
    return values.map(lambda value: usual[value] if isinstance(value, str) else value)


def _truth(cell: Any) -> bool | None:
    text = str(cell).strip().lower().replace(",", ".")
    text = re.sub(r"(?<=^[01])\.0+$", "", text)
    if text not in TRUTH and text not in MISSING:
        raise ValueError("write true or false, or leave it empty for an ungraded trial")
    return TRUTH.get(text)


def _has_decimal_commas(frame: pd.DataFrame) -> bool:
    """Shown by a cell that reads no other way: 0,5, or a count of 1.200."""
    measures, counts = (
        {str(cell) for name in {*names} & {*frame} for cell in frame[name]} for names in (MEASURES, COUNTS)
    )
    return any("," in cell and list(readings(cell)) == [","] for cell in measures) or any(
        GROUPED_BY_POINT.fullmatch(cell) and not cell.endswith(".000") for cell in counts
    )


def _number(name: str, commas: Callable[[], bool], cell: Any) -> float:
    try:
        value = math.nan if cell is None else float(cell)
    except (TypeError, ValueError):
        value = _spelled_number(str(cell).strip(), name in COUNTS, commas)
    else:
        if name in COUNTS and isinstance(cell, str) and GROUPED_BY_POINT.fullmatch(cell) and commas():
            value = float(cell.replace(".", ""))
    if value < 0 or value == math.inf or (name == "score" and value > 1):
        raise ValueError("write a number from 0 to 1" if name == "score" else "write a number of 0 or more")
    return value


def _spelled_number(text: str, whole: bool, commas: Callable[[], bool]) -> float:
    if text.lower().strip("$ ") in MISSING:
        return math.nan
    numbers = {mark: parse_number(plain) for mark, plain in readings(text).items()}
    values = {mark: number.value / (100 if number.percent else 1) for mark, number in numbers.items() if number}
    if not values:
        raise ValueError("write a number, or leave it empty")
    if whole or len(set(values.values())) == 1:
        return max(values.values())
    if "," in text and not commas():
        raise ValueError("its comma could mark decimals or thousands; write 1.234 or 1234")
    return values["," if "," in text else "."]


def _nested(kind: TypeAdapter[Any], cell: Any) -> Any:
    if isinstance(cell, str):
        return kind.validate_json(cell) if cell.strip() else None
    return None if cell is None else kind.validate_python(cell)
