"""any-agent's test case: checkpoints for a judge, and ground truth that needs none."""

from collections.abc import Iterator
from decimal import Decimal
from pathlib import Path
from typing import Any

from maseval_hydra.config import as_list
from maseval_hydra.errors import InputError
from maseval_hydra.numerals import parse_number

JUDGED = ("checkpoints", "final_answer_criteria")


def matches(data: Any) -> bool:
    return isinstance(data, dict) and "evaluators" not in data and bool(data.keys() & {*JUDGED, "ground_truth"})


def read(data: Any, path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    task = fields(data, path)
    if not task.get("prompt"):
        raise InputError(
            f"{path}: this any-agent case has no prompt. Add `prompt: ...` to run agents on it, "
            f"or grade a trace with: maseval-hydra grade TRACE.json --case {path}"
        )
    yield "the case", task


def fields(data: dict[str, Any], path: Path) -> dict[str, Any]:
    """The case as a task, which has no prompt unless the file gives one."""
    evaluators, faults = [], []
    for key in (*JUDGED, "ground_truth"):
        needed = "criteria" if key in JUDGED else "value"
        for number, entry in enumerate(as_list(data.get(key)) or [], 1):
            if isinstance(entry, dict) and entry.get(needed) is not None:
                made = _criterion(entry) if key in JUDGED else _truth(entry)
                evaluators.append(made | {"points": entry.get("points", 1)})
            else:
                faults.append(f"{path}, entry {number} of {key}: it needs `{needed}`")
    if faults:
        raise InputError.listing(faults)
    gold = " ".join(str(entry["value"]) for entry in as_list(data.get("ground_truth")) or []) or None
    if gold:
        evaluators.append({"type": "f1", "name": "token F1", "value": gold, "points": 0})
    prompt = data.get("prompt") or data.get("input")
    return {
        "id": path.stem,
        "prompt": prompt.get("prompt") if isinstance(prompt, dict) else prompt,
        "tools": data.get("tools") or (),
        "evaluators": evaluators,
        "gold": gold,
        "judge": data.get("llm_judge"),
    }


def _criterion(entry: dict[str, Any]) -> dict[str, Any]:
    return {"type": "llm_judge", "name": " ".join(str(entry["criteria"]).split()), "criteria": entry["criteria"]}


def _truth(entry: dict[str, Any]) -> dict[str, Any]:
    """A number passes if it rounds to the expected one: 9.6288 for 9.63."""
    truth = {"name": f"ground truth {entry.get('name', '')}".strip(), "value": str(entry["value"]), "anywhere": True}
    if (number := parse_number(entry["value"])) is None:
        return {"type": "exact", **truth}
    decimals = 0 if number.value.is_integer() else -int(Decimal(repr(number.value)).as_tuple().exponent)
    return {"type": "numeric", **truth, "tolerance": 0.5 * 10**-decimals if decimals else 0}
