"""Our own format: a list of tasks, `{tasks: [...]}`, or one task."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from maseval_hydra.tasks.readers import any_has, entries, placed


def matches(data: Any) -> bool:
    return any_has(entries(data, "tasks"), "prompt", "evaluators")


def read(data: Any, path: Path) -> Iterator[tuple[str, Any]]:
    return placed(entries(data, "tasks"), "task")
