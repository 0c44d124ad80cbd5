"""GSM8K's JSON Lines: `{question, answer}`, where the answer is worked out and ends in `#### NUMBER`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from maseval_hydra.errors import InputError
from maseval_hydra.tasks.readers import placed

ANSWER = re.compile(r"(.*)####\s*(-?\d+(?:,\d{3})*(?:\.\d+)?)\s*", re.DOTALL)
CALCULATION = re.compile(r"<<[^<>]*>>")
FORM = "End your answer with a line of the form `Answer: NUMBER`."


def matches(data: Any) -> bool:
    return isinstance(data, list) and any(
        isinstance(row, dict) and "question" in row and "####" in str(row.get("answer")) for row in data
    )


def read(data: Any, path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    faults = []
    for number, (place, row) in enumerate(placed(data, "problem"), 1):
        match row:
            case {"question": str(question), "answer": str(answer)} if question.strip() and (
                found := ANSWER.fullmatch(answer)
            ):
                yield place, _task(number, question, found[1], found[2].replace(",", ""))
            case _:
                faults.append(f"{path}, {place}: it needs a `question`, and an `answer` that ends in `#### NUMBER`")
    if faults:
        raise InputError.listing(faults)


def _task(number: int, question: str, working: str, value: str) -> dict[str, Any]:
    worked = f"{CALCULATION.sub('', working)}Answer: {value}"
    return {
        "id": f"gsm8k-{number}",
        "prompt": f"{question.strip()}\n\n{FORM}",
        "tools": ["calculator"],
        "evaluators": [{"type": "numeric", "value": float(value) if "." in value else int(value)}],
        "solution": [{"answer": worked}],
        "gold": worked,
    }
