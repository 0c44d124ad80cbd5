"""Find what is wrong with a task or a job before any money is spent."""

import importlib.metadata
from collections.abc import Iterator
from functools import cache
from typing import Any

from maseval_hydra.config import ModelConfig
from maseval_hydra.environments.environment import Environment, resolve
from maseval_hydra.errors import InputError, unknown
from maseval_hydra.evaluators import build_evaluator
from maseval_hydra.identity import digest
from maseval_hydra.models.prices import Rates
from maseval_hydra.plugins import Spec
from maseval_hydra.tasks.task import Task


class TaskCheck:
    """Words a task's faults, and gathers what planning needs to know about the tasks that it has seen."""

    def __init__(self, world: Spec | None) -> None:
        self.world = [world] if world else []
        self.toolsets: dict[str, list[str]] = {}
        """By task id, as are the next two."""
        self.judged: dict[str, bool] = {}
        """Tasks that would ask a judge, and whether points depend on it."""
        self.warnings: dict[str, list[str]] = {}
        self.classes: set[Any] = set()
        self._opened: dict[str, tuple[str, list[str] | None]] = {}
        self._world_tools = [self._open(spec, {}) for spec in self.world]

    def __call__(self, task: Task) -> Iterator[str]:
        opened = []
        for toolset in task.tools:
            try:
                opened.append(self._open(toolset, task.environment))
            except InputError as error:
                yield str(error)
        names = self.toolsets[task.id] = [name for name, _ in opened + self._world_tools]
        if len(opened) == len(task.tools):
            yield from (
                f"environment: {unknown('toolset', name, names)}" for name in task.environment if name not in names
            )
            yield from (f"the toolset {name} is listed twice" for name in set(names) if names.count(name) > 1)
        listed = [tools for _, tools in opened + self._world_tools]
        tools = None if None in listed else [tool for tools in listed for tool in tools or []]
        evaluators = []
        for spec in task.evaluators:
            try:
                evaluators.append(build_evaluator(spec))
            except InputError as error:
                yield str(error)
        if len(evaluators) == len(task.evaluators) and not any(evaluator.points for evaluator in evaluators):
            yield "no evaluator has points, so nothing could fail; give one some"
        self.classes.update(map(type, evaluators))
        if judged := [evaluator.points > 0 for evaluator in evaluators if evaluator.needs_judge]:
            self.judged[task.id] = any(judged)
        if warnings := [warning for evaluator in evaluators for warning in evaluator.faults(task, tools)]:
            self.warnings[task.id] = warnings

    def _open(self, toolset: str | Spec, state: dict[str, Any]) -> tuple[str, list[str] | None]:
        """Its name and its tools' names. One that has to be closed is costly to open, so that is tried only once."""
        name, made_by, _ = resolve(toolset)
        key = repr(toolset) if hasattr(made_by, "close") or name not in state else digest(toolset, state[name])
        if key not in self._opened:
            self.classes.add(made_by)
            try:
                with Environment([toolset], state) as environment:
                    self._opened[key] = name, [tool.name for tool in environment.tools[name]]
            except InputError:
                raise
            except Exception:  # Not a fault of the input: each trial will report it as an environment_error.
                self._opened[key] = name, None
        return self._opened[key]


def framework_versions(framework: Spec) -> dict[str, str]:
    try:
        return {package: installed(package) for package in framework.get("requires", [])}
    except importlib.metadata.PackageNotFoundError as error:
        raise missing_extra(f"framework={framework.get('name')}", error.name) from None


def missing_extra(choice: str, package: str) -> InputError:
    """The command names the library itself, as that works however maseval-hydra was installed."""
    extra = choice.partition("=")[2]
    needed = [line.partition(";") for line in importlib.metadata.requires("maseval-hydra") or []]
    wanted = [
        f'"{library.strip()}"' for library, _, marker in needed if marker.replace('"', "'").endswith(f"'{extra}'")
    ]
    in_clone = f' (or, in a clone, pip install ".[{extra}]")' if wanted else ""
    return InputError(f"{choice} needs {package}; run: pip install {' '.join(wanted) or package}{in_clone}")


installed = cache(importlib.metadata.version)


def require_price(model: ModelConfig, because: str) -> None:
    if not Rates.of(model).known:
        raise InputError(
            f"{because} needs a price, and none is known for {model.id}; "
            "set its price.input and price.output (as in model.price.input=0.5), in dollars per million tokens"
        )
