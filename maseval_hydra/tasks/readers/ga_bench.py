"""A ga-bench task, one to a file: `{id, domain, prompt, gold_response, rubric: [{criteria}]}`."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from maseval_hydra.config import as_list
from maseval_hydra.tasks.readers import any_has, entries, placed

NAMES = {"evaluators": "rubric", "gold": "gold_response"}


def matches(data: Any) -> bool:
    tasks = entries(data, "tasks")
    return any_has(tasks, "rubric", "gold_response") and not any_has(tasks, "evaluators")


def read(data: Any, path: Path) -> Iterator[tuple[str, Any]]:
    tasks = entries(data, "tasks")
    for place, task in placed(tasks, "task"):
        yield place, _task(task, path.stem if len(tasks) == 1 else None) if isinstance(task, dict) else task


def _task(task: dict[str, Any], default_id: str | None) -> dict[str, Any]:
    return {
        "id": default_id if task.get("id") in (None, "") else task["id"],
        "prompt": task.get("prompt"),
        "evaluators": [_criterion(item) for item in as_list(task.get("rubric")) or []],
        "gold": task.get("gold_response") or None,
        "tags": {"domain": task["domain"]} if task.get("domain") else {},
    }


def _criterion(item: Any) -> dict[str, Any]:
    fields = item if isinstance(item, dict) else {"criteria": item}
    return {"type": "llm_judge"} | {key: fields[key] for key in ("criteria", "points") if key in fields}
