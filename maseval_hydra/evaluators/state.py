"""Grade what a trial did to its environment."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from maseval_hydra.environments.environment import Environment, resolve
from maseval_hydra.environments.tools import as_text, jsonable
from maseval_hydra.errors import unknown
from maseval_hydra.evaluators.base import Evaluator, TrialView
from maseval_hydra.identity import digest
from maseval_hydra.records import Evaluation
from maseval_hydra.secrets import redact
from maseval_hydra.tasks.task import Task

UNSET: Any = object()


@dataclass(frozen=True)
class State(Evaluator):
    """Passes if every condition given holds for the value at `path` in the final state.

    The conditions take patterns: see `fits`. The items of a mapping are `{key, value}`.
    """

    path: str
    """A toolset's name, then keys and list indices, joined by dots."""
    equals: Any = UNSET
    has: list[Any] = field(default_factory=list)
    """Each pattern fits an item of its own."""
    lacks: list[Any] = field(default_factory=list)
    count: int | None = None
    added: list[Any] | None = None
    """Exactly these items are new since the start. A changed item counts as removed and added."""
    removed: list[Any] | None = None
    """Exactly these items are gone. Where only one of the two is given, the other is empty."""
    unchanged: bool = False

    def __post_init__(self) -> None:
        if self.equals is UNSET and not (self._on_items or self.unchanged):
            raise ValueError("give at least one of equals, has, lacks, count, added, removed and unchanged")

    @property
    def _on_items(self) -> bool:
        return bool(self.has or self.lacks) or (self.count, self.added, self.removed) != (None, None, None)

    def evaluate(self, trial: TrialView) -> Evaluation:
        try:
            faults = self._differences(_at(trial.state, self.path), trial.task)
        except LookupError as error:
            faults = [str(error)]
        return Evaluation.of(not faults, f"{self.path}: {'; '.join(faults[:5]) or 'as expected'}")

    def faults(self, task: Task, tools: list[str] | None) -> list[str]:
        if tools is None or self._toolset(task):
            return []
        return [f"state: {self.path} does not begin with the name of one of the task's toolsets"]

    def _toolset(self, task: Task) -> list[Any]:
        return [toolset for toolset in task.tools if resolve(toolset)[0] == self.path.partition(".")[0]]

    def _start(self, task: Task) -> Any:
        """Read from a fresh toolset, which fills in the defaults that the task leaves out."""
        with Environment(self._toolset(task), task.environment) as environment:
            return _at(redact(environment.state()), self.path)

    def _differences(self, value: Any, task: Task) -> list[str]:
        faults = []
        if self.equals is not UNSET and not fits(self.equals, value):
            faults += [f"is {_shown(value)}, not {_shown(self.equals)}"]
        if self.unchanged and value != self._start(task):
            faults += ["was changed"]
        if not self._on_items:
            return faults
        items = _items(value)
        faults += [f"has no {_shown(pattern)}" for pattern in _pair(self.has, items)[0]]
        faults += [f"still has {_shown(item)}" for item in items if any(fits(lack, item) for lack in self.lacks)]
        if self.count not in (None, len(items)):
            faults += [f"has {len(items)} items, not {self.count}"]
        if (self.added, self.removed) != (None, None):
            before = _items(self._start(task))
            for verb, patterns, changed in [
                ("added", self.added, _without(items, before)),
                ("removed", self.removed, _without(before, items)),
            ]:
                missing, extra = _pair(patterns or [], changed)
                faults += [f"{_shown(pattern)} was not {verb}" for pattern in missing]
                faults += [f"{_shown(item)} was {verb}, unasked" for item in extra]
        return faults


def fits(pattern: Any, value: Any) -> bool:
    """A mapping fits on the keys that it names, a list in any order, and text in any letter case.

    `{contains: X}` fits text that holds X or a list with an item that fits X; X may be a list, of which all must.
    """
    if isinstance(pattern, dict) and isinstance(value, dict):
        return all(str(key) in value and fits(part, value[str(key)]) for key, part in pattern.items())
    if isinstance(pattern, dict) and pattern.keys() == {"contains"}:
        parts = pattern["contains"] if isinstance(pattern["contains"], list) else [pattern["contains"]]
        if isinstance(value, list):
            return not _pair(parts, value)[0]
        return isinstance(value, str) and all(_folded(part) in _folded(value) for part in parts)
    if isinstance(pattern, list) and isinstance(value, list):
        return len(pattern) == len(value) and not _pair(pattern, value)[0]
    if isinstance(value, str):
        return pattern is not None and _folded(pattern) == _folded(value)
    return bool(pattern == value)


def _folded(value: Any) -> str:
    return " ".join(as_text(jsonable(value)).casefold().split())


def _pair(patterns: list[Any], items: list[Any]) -> tuple[list[Any], list[Any]]:
    """The patterns and the items left over when as many as possible are paired, whatever their order."""
    fitting = [[i for i, item in enumerate(items) if fits(pattern, item)] for pattern in patterns]
    holder: dict[int, int] = {}

    def place(pattern: int, tried: set[int]) -> bool:
        for item in sorted(fitting[pattern], key=holder.__contains__):
            if item not in tried:
                tried.add(item)
                if item not in holder or place(holder[item], tried):
                    holder[item] = pattern
                    return True
        return False

    unplaced = [pattern for number, pattern in enumerate(patterns) if not place(number, set())]
    return unplaced, [item for i, item in enumerate(items) if i not in holder]


def _without(items: list[Any], others: list[Any]) -> list[Any]:
    by_hash = {digest(item): item for item in items}
    return [by_hash[key] for key in (Counter(map(digest, items)) - Counter(map(digest, others))).elements()]


def _at(value: Any, path: str) -> Any:
    for key in path.split("."):
        parts = {str(i): item for i, item in enumerate(value)} if isinstance(value, list) else value
        if not isinstance(parts, dict) or key not in parts:
            raise LookupError(unknown("key", key, parts if isinstance(parts, dict) else []))
        value = parts[key]
    return value


def _items(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return [{"key": key, "value": item} for key, item in value.items()]
    if not isinstance(value, list):
        raise LookupError(f"is {_shown(value)}, which has no items")
    return value


def _shown(value: Any) -> str:
    text = as_text(value)
    return text if len(text) <= 300 else f"{text[:300]}..."
