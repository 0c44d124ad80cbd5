"""A table with `prompt` and `expected`, and perhaps `id` and `tools`. Its other columns become tags."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from maseval_hydra.errors import InputError, unknown
from maseval_hydra.tasks.files import read_text
from maseval_hydra.tasks.tables import MissingColumn, find_header, read_table, readings

REQUIRED = ("prompt", "expected")
FIELDS = (*REQUIRED, "id", "tools")
FORM = "End with a line of the form `Answer: ...` that holds only the answer."
CODE = re.compile(r"\D*0\d.*|\d{12,}")
"""Leading zeros, or more digits than a numeric comparison tells apart."""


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
    numbers = {cell: _quantities(cell) for cell in {row[headers["expected"]].strip() for _, row in rows}}
    shown = {mark for found in numbers.values() if len(found) == 1 for mark in found}
    marks = {"."} if separator == "," else shown or {".", ","}
    for line, row in rows:
        cells = {field: row.get(header, "").strip() for field, header in headers.items()}
        try:
            number = _number(cells["expected"], numbers[cells["expected"]], marks, separator)
        except ValueError as error:
            faults.append(f"{path}, line {line}: its `{headers['expected']}` {error}")
            continue
        tags = {name: text for name, cell in row.items() if name not in headers.values() and (text := cell.strip())}
        yield f"line {line}", _task(cells, number) | {"tags": tags}


def _task(cells: dict[str, str], number: str | None) -> dict[str, Any]:
    prompt, value = cells["prompt"], number or cells["expected"]
    # A number is found inside a sentence. Text is not, or "not Paris" would pass, so the model is told the form.
    needs_form = prompt and not number and "\n" not in value
    return {
        "id": cells["id"] or None,
        "prompt": f"{prompt}\n\n{FORM}" if needs_form else prompt,
        "tools": re.findall(r"[^,;\s]+", cells["tools"]),
        "evaluators": [{"type": "numeric" if number else "exact", "value": value}],
        "solution": [{"answer": value}],
    }


def _headers(columns: dict[str, str]) -> dict[str, str]:
    if strange := [field for field in columns if field not in FIELDS]:
        raise InputError(f"tasks.columns: {unknown('field', strange[0], FIELDS)}")
    return {field: columns.get(field, field).strip().lower() for field in FIELDS}


def _quantities(cell: str) -> dict[str, str]:
    return {mark: number for mark, number in readings(cell).items() if not CODE.fullmatch(number)}


def _number(cell: str, by_mark: dict[str, str], marks: set[str], separator: str) -> str | None:
    """None for text. `marks` are the decimal marks that the file may be using."""
    if not cell:
        raise ValueError("is empty; fill it in, or remove the row")
    if separator == "," and "," in cell and list(by_mark) == [","]:
        raise ValueError(f"is {cell}: write {by_mark[',']} for a number, or {cell.replace(',', ', ')} for a list")
    numbers = sorted({number for mark, number in by_mark.items() if mark in marks})
    if len(numbers) > 1:
        decimals = re.sub(r"(\.\d+)", r"\g<1>0", numbers[0])
        raise ValueError(f"is {cell}, which could have decimals or thousands; write {decimals} or {numbers[1]}")
    return numbers[0] if numbers else None
