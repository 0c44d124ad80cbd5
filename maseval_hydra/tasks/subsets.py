"""Choose among tasks, in this order: split, filter, ids, indices, sample, limit. The file's order is kept."""

import hashlib
import heapq
from collections.abc import Collection
from typing import Any

from maseval_hydra.config import TaskSelection, as_list
from maseval_hydra.errors import InputError, unknown
from maseval_hydra.tasks.task import Task
from maseval_hydra.tasks.values import as_typed

FULL = "full"


def check_split(split: str | None, known: Collection[str]) -> None:
    if split is not None and split not in known:
        raise InputError(f"tasks.split: {unknown('split', split, known)}")


def in_split(tasks: list[Task], split: str, file_names: list[str]) -> list[Task]:
    """The tasks with this `split` tag. Where none is tagged so, `full` or their file's name is all of them."""
    known = {value for task in tasks for value in _values(task.tags.get("split"))}
    if _word(split) in known:
        return [task for task in tasks if _word(split) in _values(task.tags.get("split"))]
    if _word(split) != FULL:
        check_split(split, {*known, *file_names, FULL})
    return tasks


def choose(tasks: list[Task], selection: TaskSelection) -> list[Task]:
    everything = tasks
    for tag, wanted in selection.filter.items():
        tasks = _filtered(tasks, everything, tag, wanted)
    if selection.ids is not None:
        ids, known, left = set(selection.ids), {task.id for task in everything}, {task.id for task in tasks}
        if strange := sorted(ids - known):
            also = f" (also unknown: {', '.join(strange[1:10])})" if strange[1:] else ""
            raise InputError(f"tasks.ids: {unknown('id', strange[0], known)}{also}")
        if dropped := sorted(ids - left):
            raise InputError(f"tasks.ids: tasks.filter leaves out {', '.join(dropped[:10])}; drop the id or the filter")
        tasks = [task for task in tasks if task.id in ids]
    if selection.indices is not None:
        if outside := [index for index in selection.indices if not 0 <= index < len(tasks)]:
            raise InputError(f"tasks.indices: there is no task {outside[0]}; choose from 0 to {len(tasks) - 1}")
        tasks = [tasks[index] for index in sorted(set(selection.indices))]
    if not tasks:
        raise InputError("tasks.ids or tasks.indices is an empty list, so no task is left; give one, or drop the key")
    if selection.sample:
        # By a hash of the id: a larger sample holds a smaller one, and the file's order does not matter.
        drawn = heapq.nsmallest(selection.sample, tasks, key=lambda task: hashlib.sha256(task.id.encode()).digest())
        ids = {task.id for task in drawn}
        tasks = [task for task in tasks if task.id in ids]
    return tasks[: selection.limit]


def _filtered(tasks: list[Task], everything: list[Task], tag: str, wanted: Any) -> list[Task]:
    tags = {name for task in everything for name in task.tags}
    if not (names := [name for name in tags if _word(name) == _word(tag)]):
        raise InputError(f"tasks.filter: {unknown('tag', tag, tags)}")

    def values(task: Task) -> set[str]:
        return {value for name in names for value in _values(task.tags.get(name))}

    known, words = set().union(*map(values, everything)), set()
    for value in as_list(wanted) or []:
        # Hydra has already read `1.10` as 1.1.
        alike = {word for word in known if isinstance(value, float) and word.rstrip("0") == str(value).rstrip("0")}
        if not (meant := {_word(value)} & known or alike):
            raise InputError(f"tasks.filter.{tag}: {unknown('value', _word(value), known)}")
        words |= meant
    if not (kept := [task for task in tasks if values(task) & words]):
        left = ", ".join(sorted(set().union(*map(values, tasks)))[:40]) or "none"
        raise InputError(f"tasks.filter.{tag}={wanted} leaves no task; those that the other filters keep have: {left}")
    return kept


def _values(tag: Any) -> list[str]:
    return [_word(value) for value in as_list(tag) or []]


def _word(value: Any) -> str:
    return as_typed(value).strip().casefold()
