"""A table with `prompt` and `expected`, and perhaps `id` and `tools`. Its other columns become tags."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from maseval_hydra.errors import InputError, unknown
from maseval_hydra.tasks.files import read_text
from maseval_hydra.tasks.tables import MissingColumn, find_header, read_table

REQUIRED = ("prompt", "expected")
FIELDS = (*REQUIRED, "id", "tools")
NUMBER = re.compile(r"([-+\u2212]?[$€£]? ?-?)(\d(?:[\d.,' \u00a0\u202f]*\d)?)(\s?[%$€£]?)")
GROUPS = r"(?:0|[1-9]\d*|[1-9]\d{{0,2}}(?:[{}' \u00a0\u202f]\d{{3}})+)(?:[{}]\d+)?"
STYLES = {".": re.compile(GROUPS.format(",", ".")), ",": re.compile(GROUPS.format(".", ","))}
"""How a number is written, by its decimal mark."""


def holds_tasks(path: Path, columns: dict[str, str]) -> bool:
    try:
        return bool(find_header(path, [_headers(columns)["prompt"]]))
    except InputError:
        return False


def read(path: Path, columns: dict[str, str], faults: list[str]) -> Iterator[tuple[str, dict[str, Any]]]:
    headers = _headers(columns)
    required = [headers[field] for field in FIELDS if field in REQUIRED or field in columns]
    read_text(path)  # Refuses a file past the limit.
    try:
        separator, _, _ = find_header(path, required)
    except MissingColumn as error:
        raise InputError(f"{error}. Name your own as in +tasks.columns.prompt=question") from None
    rows = read_table(path, required, faults)
    marks = _decimal_marks([row[headers["expected"]].strip() for _, row in rows], separator)
    for line, row in rows:
        cells = {field: row.get(header, "").strip() for field, header in headers.items()}
        expected = cells["expected"]
        readings = _readings(expected)
        numbers = {readings[mark] for mark in marks if mark in readings} or set(readings.values())
        if not expected:
            faults.append(f"{path}, line {line}: its `{headers['expected']}` is empty; fill it in, or remove the row")
        elif len(numbers) > 1:
            plain = " or ".join(sorted(number + "0" * ("." in number) for number in numbers))
            faults.append(f"{path}, line {line}: {expected} could have decimals or thousands; write {plain}")
        else:
            kind, value = ("numeric", numbers.pop()) if numbers else ("exact", expected)
            task = {
                "id": cells["id"] or None,
                "prompt": cells["prompt"],
                "tools": cells["tools"].replace(",", " ").replace(";", " ").split(),
                "evaluators": [{"type": kind, "value": value}],
                "solution": [{"answer": value}],
                "tags": {
                    name: text for name, cell in row.items() if name not in headers.values() and (text := cell.strip())
                },
            }
            yield f"line {line}", task


def _headers(columns: dict[str, str]) -> dict[str, str]:
    if strange := [field for field in columns if field not in FIELDS]:
        raise InputError(f"tasks.columns: {unknown('field', strange[0], FIELDS)}")
    return {field: columns.get(field, field).strip().lower() for field in FIELDS}


def _readings(cell: str) -> dict[str, str]:
    """The number in a cell, with a decimal point and no grouping, under each decimal mark that fits it."""
    if not (found := NUMBER.fullmatch(cell)):
        return {}
    sign, digits, unit = "-" * bool({"-", "\u2212"} & set(found[1])), found[2], "%" * ("%" in found[3])
    fitting = [mark for mark, style in STYLES.items() if style.fullmatch(digits)]
    return {mark: sign + re.sub(rf"[^\d{mark}]", "", digits).replace(",", ".") + unit for mark in fitting}


def _decimal_marks(cells: list[str], separator: str) -> set[str]:
    """What the column's other numbers show. Without any, a comma-separated file has decimal points."""
    shown = {mark for cell in cells if len(readings := _readings(cell)) == 1 for mark in readings}
    return shown or ({"."} if separator == "," else set(STYLES))
