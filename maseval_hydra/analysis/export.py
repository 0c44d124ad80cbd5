"""A table of trials as a file."""

import codecs
from itertools import groupby
from pathlib import Path

import pandas as pd
import pyarrow.csv

from maseval_hydra.errors import InputError
from maseval_hydra.tracking.results import NESTED

# A spreadsheet would run a cell that starts so; an apostrophe in front keeps it text.
FORMULA = r"^([=+\-@\t\r]|\s+[=+\-@])"
ROWS_AT_ONCE = 5_000


def write_table(frame: pd.DataFrame, path: Path) -> None:
    """The frame's nested cells are JSON text."""
    writers = {".jsonl": _jsonl, ".csv": _csv, ".parquet": _parquet}
    if path.suffix.lower() not in writers:
        raise InputError(f"cannot tell a format from {path.name}; end it in {', '.join(writers)}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        writers[path.suffix.lower()](frame, path)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error


def _jsonl(frame: pd.DataFrame, path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        for start in range(0, len(frame), ROWS_AT_ONCE):
            file.writelines(_json_lines(frame.iloc[start : start + ROWS_AT_ONCE]))


def _json_lines(frame: pd.DataFrame) -> list[str]:
    """The nested cells are JSON already, and are set between the others as they are."""
    parts: list[list[str]] = []
    for nested, names in groupby(frame, NESTED.__contains__):
        if nested:
            parts += [(f'"{name}":' + frame[name]).tolist() for name in names]
        else:
            lines = frame[list(names)].to_json(orient="records", lines=True, double_precision=15)
            parts.append([line[1:-1] for line in lines.split("\n") if line])
    return [f"{{{','.join(row)}}}\n" for row in zip(*parts, strict=True)]


def _parquet(frame: pd.DataFrame, path: Path) -> None:
    _typed(frame).to_parquet(path, index=False)


def _csv(frame: pd.DataFrame, path: Path) -> None:
    frame = _typed(frame)
    name: str
    for name in set(frame.select_dtypes("str")) - set(NESTED):
        frame[name] = frame[name].mask(frame[name].str.match(FORMULA), "'" + frame[name])
    with path.open("wb") as file:
        file.write(codecs.BOM_UTF8)  # Without it, Excel garbles accents.
        pyarrow.csv.write_csv(pyarrow.Table.from_pandas(frame, preserve_index=False), file)


def _typed(frame: pd.DataFrame) -> pd.DataFrame:
    """A column of mixed or missing values as text."""
    return frame.astype({name: "str" for name in frame if frame[name].dtype == object})
