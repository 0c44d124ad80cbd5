"""Read an exported table of trials, or anyone's with `task_id`, `seed`, `passed` and the condition's columns."""

import json
import math
import re
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import TypeAdapter

from maseval_hydra.analysis.baselines import stands_for
from maseval_hydra.analysis.trials import COSTS, COUNTS, cells
from maseval_hydra.errors import InputError, explain, unknown
from maseval_hydra.tasks.tables import read_table

REQUIRED = ("task_id", "seed", "passed")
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
GROUPED = re.compile(r"[1-9]\d{0,2}([.,])\d{3}(\1\d{3})*")
DECIMAL_COMMA = re.compile(r"(0,\d+|[\d.]+,(\d{1,2}|\d{4,}))")


def read_results(path: Path, details: bool = True) -> pd.DataFrame:
    """The table as `load_results` would give it. Without `details`, `agents` and `evaluations` are left out."""
    try:
        frame = _read(path)
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: cannot be read: {error}") from error
    if frame.empty:
        raise InputError(f"{path}: has no trials")
    frame.columns = [str(name).strip().lower() for name in frame]
    if missing := [name for name in REQUIRED if list(frame).count(name) != 1]:
        raise InputError(f"{path}: needs one column each for {', '.join(missing)}; it has {', '.join(frame.columns)}")
    if not details:
        frame = frame.drop(columns=["agents", "evaluations", "signals"], errors="ignore")
    decimals = [name for name in ("score", "seconds", "finished", *COSTS) if name in frame]
    # Asked only when a cell such as 1,234 could be read both ways.
    commas = cache(lambda: any(DECIMAL_COMMA.fullmatch(str(cell)) for name in decimals for cell in frame[name]))
    parsers: dict[str, Callable[[Any], Any]] = {"task_id": _task_id, "passed": _truth}
    parsers |= {name: partial(_number, name, commas) for name in (*decimals, *COUNTS)}
    parsers |= {name: partial(_nested, kind) for name, kind in NESTED.items()}
    parsers |= dict.fromkeys(("answer", "error", "trial_id", "job_id", "task_hash", "grading_id", "sweep_id"), _text)
    parsed = {name: _parse(path, frame, name, parsers.get(name, _setting)) for name in frame.columns}
    return pd.DataFrame(parsed).astype({"passed": "boolean"})


def select(frame: pd.DataFrame, filters: list[str]) -> pd.DataFrame:
    """The rows that match each `KEY=VALUE` or `KEY=A,B`, on a column or `tags.TAG`."""
    for key, equals, text in (each.partition("=") for each in filters):
        if not equals:
            raise InputError(f"a filter is KEY=VALUE, such as topology=multi, not {key!r}")
        if key.startswith("tags."):
            values = [str((tags or {}).get(key.removeprefix("tags."))) for tags in cells(frame, "tags")]
        elif key in frame:
            values = list(map(str, cells(frame, key)))
        else:
            raise InputError(unknown("filter", key, frame.columns))
        wanted = {value for value in set(values) if any(stands_for(word, value) for word in (text, *text.split(",")))}
        frame = frame.loc[[value in wanted for value in values]]
    return frame


def _read(path: Path) -> pd.DataFrame:
    """The raw cells, indexed by line."""
    suffix = path.suffix.lower()
    if suffix == ".parquet":
        frame = pd.read_parquet(path).reset_index(drop=True)
        return frame.set_axis(frame.index + 1)
    if suffix in (".csv", ".tsv"):
        rows: dict[int, Any] = dict(read_table(path, required=REQUIRED))
    elif suffix in (".jsonl", ".ndjson"):
        with path.open(encoding="utf-8-sig") as lines:
            rows = {number: _object(path, number, line) for number, line in enumerate(lines, 1) if line.strip()}
    else:
        raise InputError(f"{path}: give a .csv, .jsonl or .parquet file")
    return pd.DataFrame(list(rows.values()), index=list(rows), dtype=object)


def _object(path: Path, number: int, line: str) -> Any:
    try:
        return ROW.validate_json(line)
    except ValueError as error:
        raise InputError(f"{path}, line {number}: {explain(error)}; write one trial on each line") from error


def _parse(path: Path, frame: pd.DataFrame, name: str, parse: Callable[[Any], Any]) -> list[Any]:
    values, parse_text = [], cache(parse)
    try:
        for cell in cells(frame, name):
            values.append(parse_text(cell) if isinstance(cell, str) else parse(cell))
    except ValueError as error:
        place = f"{'row' if path.suffix.lower() == '.parquet' else 'line'} {frame.index[len(values)]}"
        raise InputError(
            f"{path}, {place}: {name} is {str(cell)[:60]!r}: {explain(error).removeprefix('ValueError: ')}"
        ) from error
    return values


def _text(cell: Any) -> str | None:
    text = "" if cell is None else str(cell)
    # An export guards what a spreadsheet would run as a formula with an apostrophe.
    return (text[1:] if text[:1] == "'" and text[1:2] in tuple("=+-@\t\r") else text) or None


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


def _truth(cell: Any) -> bool | None:
    text = str(cell).strip().lower().replace(",", ".")
    text = re.sub(r"(?<=^[01])\.0+$", "", text)
    if text not in TRUTH and text not in MISSING:
        raise ValueError("write true or false, or leave it empty for an ungraded trial")
    return TRUTH.get(text)


def _number(name: str, commas: Callable[[], bool], cell: Any) -> float:
    try:
        value = math.nan if cell is None else float(cell)
        if name in COUNTS and value % 1 > 0 and isinstance(cell, str) and GROUPED.fullmatch(cell):
            value = float(cell.replace(".", ""))
    except (TypeError, ValueError):
        value = _spelled_number(re.sub(r"[\s$']", "", str(cell).lower()), name in COUNTS, commas)
    if value < 0 or value == math.inf or (name == "score" and value > 1):
        raise ValueError("write a number from 0 to 1" if name == "score" else "write a number of 0 or more")
    return value


def _spelled_number(text: str, whole: bool, commas: Callable[[], bool]) -> float:
    if text in MISSING:
        return math.nan
    if GROUPED.fullmatch(text) and "," in text and not whole and not commas():
        raise ValueError("its comma could mark decimals or thousands; write 1.234 or 1234")
    if whole and GROUPED.fullmatch(text):
        text = re.sub("[.,]", "", text)
    text = text.replace(".", "").replace(",", ".") if text.rfind(",") > text.rfind(".") else text.replace(",", "")
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        raise ValueError("write a number, or leave it empty") from None


def _nested(kind: TypeAdapter[Any], cell: Any) -> Any:
    if isinstance(cell, str):
        return kind.validate_json(cell) if cell.strip() else None
    return None if cell is None else kind.validate_python(cell)
