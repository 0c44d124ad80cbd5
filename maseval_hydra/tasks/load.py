"""From a `tasks` config to checked tasks."""

import json
from collections.abc import Callable, Iterable
from pathlib import Path

from maseval_hydra.config import TaskSelection
from maseval_hydra.errors import InputError
from maseval_hydra.plugins import locate
from maseval_hydra.tasks.task import Task


def load_tasks(selection: TaskSelection, check: Callable[[Task], Iterable[str]] = lambda task: ()) -> list[Task]:
    """The chosen tasks. `check` words the faults that only higher layers can see; all are raised as one InputError."""
    if selection.path:
        rows = [json.loads(line) for line in Path(selection.path).read_text().splitlines()]
    else:
        rows = locate(selection.loader or "")(selection.split)
    tasks = [Task(**row) for row in rows]
    if faults := [f"task {task.id}: {fault}" for task in tasks for fault in check(task)]:
        raise InputError.listing(faults)
    return tasks[: selection.limit]
