"""Read a CSV or TSV file as people and spreadsheets save it."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

from maseval_hydra.errors import InputError
from maseval_hydra.numerals import parse_number
from maseval_hydra.tasks.files import MAX_BYTES, opened

TABLES = (".csv", ".tsv")
SEPARATORS = ",;\t|"
HEADER_WITHIN = 100
DECORATION = re.compile(r"(?<=\d)['\u2019\s](?=\d{3}(?!\d))|(?<=\d)\s?[$€£]$|^\+")
ZERO_THOUSANDS = re.compile(r"\D*0\d*,")
SWAPPED = str.maketrans(",.", ".,")


def read_table(
    path: Path, required: Sequence[str] = (), faults: list[str] | None = None
) -> list[tuple[int, dict[str, str]]]:
    """Each row that is not blank, with its first line's number, keyed by the trimmed, lower-cased header.

    Rows that cannot be read are added to `faults` if it is given, and raised together if not.
    """
    separator, header_line, names = find_header(path, required)
    found = [] if faults is None else faults
    rows, width = [], len(names)
    with opened(path) as file:
        lines = islice(file, header_line, None)
        for line, cells in _rows(lines, separator, header_line, path, found):
            if "".join(cells[width:]).strip():
                found.append(
                    f"{path}, line {line}: it has more cells than the header's {width}; "
                    f'put "quotes" around a cell that holds {separator!r}'
                )
            elif cells[0].strip().lower() != names[0] or _names(cells) != names:
                row = dict(zip(names, cells + [""] * (width - len(cells)), strict=False))
                row.pop("", None)
                rows.append((line, row))
    if found and faults is None:
        raise InputError.listing(found)
    return rows


def find_header(path: Path, required: Sequence[str]) -> tuple[str, int, list[str]]:
    """The separator, last line and names of the first row that holds the most of `required`."""
    csv.field_size_limit(MAX_BYTES)
    with opened(path) as file:
        top = file.read(2**16)
    candidates = []
    for separator in SEPARATORS:
        reader = csv.reader(io.StringIO(top), delimiter=separator, skipinitialspace=True)
        candidates += [(separator, reader.line_num, _names(cells)) for cells in islice(reader, HEADER_WITHIN)]
    if not (candidates := [candidate for candidate in candidates if candidate[2]]):
        raise InputError(f"{path}: the table is empty")
    separator, line, names = max(
        candidates, key=lambda c: (len({*required} & {*c[2]}), len(c[2]) > 1, -c[1], len(c[2]))
    )
    if missing := [name for name in required if name not in names]:
        seen = ", ".join(name[:30] for name in names[:30])
        raise MissingColumn(f"{path}, line {line}: no column is named {' or '.join(missing)}; the header has: {seen}")
    if twice := [name for name, times in Counter(names).items() if name and times > 1]:
        raise InputError(f"{path}, line {line}: more than one column is named {', '.join(twice)}; rename one")
    return separator, line, names


class MissingColumn(InputError):
    """No row near the top has all the required names."""


def readings(cell: str) -> dict[str, str]:
    """The cell as a number with a decimal point, under each decimal mark that makes it one."""
    text = DECORATION.sub("", cell) if len(cell) < 40 else ""
    options = {".": text, ",": text.translate(SWAPPED)}
    numbers = {option for option in set(options.values()) if parse_number(option) and not ZERO_THOUSANDS.match(option)}
    return {mark: option.replace(",", "") for mark, option in options.items() if option in numbers}


def _names(cells: list[str]) -> list[str]:
    names = [cell.strip().lower() for cell in cells]
    while names and not names[-1]:
        names.pop()
    return names


def _rows(
    lines: Iterator[str], separator: str, above: int, path: Path, faults: list[str]
) -> Iterator[tuple[int, list[str]]]:
    # Strict, or a quote that is never closed would swallow the rows below it.
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    while True:
        line = above + reader.line_num + 1
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error:
            faults.append(f'{path}, line {line}: a cell that starts with " must end with it; write "" for one inside')
        else:
            if any(map(str.strip, cells)):
                yield line, cells
