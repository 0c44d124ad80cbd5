"""HumanEval's JSON Lines: `{task_id, prompt, entry_point, test, canonical_solution}`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from maseval_hydra.errors import InputError
from maseval_hydra.tasks.readers import any_has, placed

NEEDED = ("task_id", "prompt", "entry_point", "test")
REQUEST = "Complete the Python function `{}`. Answer with the whole function in one ```python code block."


def matches(data: Any) -> bool:
    return isinstance(data, list) and any_has(data, "entry_point")


def read(data: Any, path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    faults = []
    for place, row in placed(data, "problem"):
        if missing := [key for key in NEEDED if not (isinstance(row, dict) and isinstance(row.get(key), str))]:
            faults.append(f"{path}, {place}: it needs text for {', '.join(missing)}")
        else:
            yield place, _task(row)
    if faults:
        raise InputError.listing(faults)


def _task(row: dict[str, Any]) -> dict[str, Any]:
    stub, function, body = row["prompt"], row["entry_point"], row.get("canonical_solution")
    return {
        "id": row["task_id"],
        "prompt": f"{REQUEST.format(function)}\n\n{_fenced(stub)}",
        "tools": ["python_executor"],
        "evaluators": [{"type": "humaneval", "function": function, "stub": stub, "test": row["test"]}],
        "solution": [{"answer": _fenced(f"{stub}{body}")}] if body else [],
    }


def _fenced(code: str) -> str:
    return f"```python\n{code.strip()}\n```"
