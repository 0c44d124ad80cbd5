"""A table of trials as a file."""

import json
from pathlib import Path

import pandas as pd

from maseval_hydra.errors import InputError
from maseval_hydra.tracking.results import NESTED

# A spreadsheet would run a cell that starts so; an apostrophe in front keeps it text.
FORMULA = r"^([=+\-@\t\r]|\s+[=+\-@])"


def write_table(frame: pd.DataFrame, path: Path) -> None:
    writers = {".jsonl": _jsonl, ".csv": _csv, ".parquet": _parquet}
    if path.suffix.lower() not in writers:
        raise InputError(f"cannot tell a format from {path.name}; end it in {', '.join(writers)}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        writers[path.suffix.lower()](frame, path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error


def _jsonl(frame: pd.DataFrame, path: Path) -> None:
    frame.to_json(path, orient="records", lines=True, double_precision=15)


def _parquet(frame: pd.DataFrame, path: Path) -> None:
    _flat(frame).to_parquet(path, index=False)


def _csv(frame: pd.DataFrame, path: Path) -> None:
    flat = _flat(frame)
    name: str
    for name in set(flat.select_dtypes("str")) - set(NESTED):
        flat[name] = flat[name].str.replace(FORMULA, r"'\1", regex=True)
    flat.to_csv(path, index=False, encoding="utf-8-sig")


def _flat(frame: pd.DataFrame) -> pd.DataFrame:
    """Nested cells as JSON text, as their keys differ from row to row."""
    encode = json.JSONEncoder(ensure_ascii=False).encode
    nested = {name: frame[name].map(encode).astype("str") for name in NESTED}
    return frame.assign(**nested).astype({name: "str" for name in frame if frame[name].dtype == object})
