"""Executors run trials somewhere, and hand back their records. They decide nothing."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from maseval_hydra import runtime
from maseval_hydra.config import ModelConfig
from maseval_hydra.errors import InputError
from maseval_hydra.identity import targets_in
from maseval_hydra.models.gateway import Gateway
from maseval_hydra.models.governor import Gate
from maseval_hydra.plugins import Spec, build_spec
from maseval_hydra.records import TrialRecord
from maseval_hydra.trial.run import run_trial
from maseval_hydra.trial.spec import TrialSpec


@dataclass(frozen=True)
class Result:
    key: int
    record: TrialRecord | None
    """None if the sweep cut the trial off."""
    final: bool = True
    """False for a record that is kept while the trial is still being graded."""


Deliver = Callable[[Result | BaseException], None]
"""May be called from any thread. An exception ends the sweep."""


@dataclass(frozen=True)
class Needs:
    """What a process must have ready before its first trial, so that no agent's clock counts the wait."""

    models: Sequence[ModelConfig]
    frameworks: Sequence[Spec]
    classes: Sequence[Any]
    targets: Sequence[str]
    """The user's own code."""
    worlds: Sequence[str]

    @classmethod
    def of(cls, acting: Sequence[TrialSpec], graded: Sequence[TrialSpec], classes: Iterable[Any]) -> "Needs":
        models = [model for spec in acting for model in spec.acting_models()] + [s.judge for s in graded if s.judge]
        systems, tasks = _distinct(spec.system for spec in acting), _distinct(spec.task for spec in graded)
        named = [[system.topology, system.framework] for system in systems], [(t.tools, t.evaluators) for t in tasks]
        return cls(
            models=list({model.model_dump_json(): model for model in _distinct(models)}.values()),
            frameworks=list({repr(system.framework): system.framework for system in systems}.values()),
            classes=list(classes),
            targets=list(set(targets_in(named))),
            worlds=list({system.world["address"] for system in systems if system.world}),
        )

    def prepare(self, gateway: Gateway, tell: Callable[[str], None]) -> None:
        for model in self.models:
            gateway.endpoint(model)  # A missing key is found before anything slow begins.
        for thing in [*map(_framework, self.frameworks), *self.classes]:
            if hasattr(thing, "prepare"):
                thing.prepare()
        for model in self.models:
            gateway.prepare(model, tell)


def _distinct(things: Iterable[Any]) -> list[Any]:
    return list({id(thing): thing for thing in things}.values())


def _framework(spec: Spec) -> Any:
    try:
        return build_spec(spec, "name", "requires")
    except InputError as error:
        raise InputError(f"framework={spec.get('name')}: {error}") from error


class Executor(Protocol):
    """Made with the sweep's governor, which lives on this process's shared loop, and a `Deliver`."""

    def prepare(self, needs: Needs, tell: Callable[[str], None]) -> None: ...

    def submit(self, key: int, spec: TrialSpec, stored: TrialRecord | None) -> None:
        """Start a trial now. Exactly one final result must follow for the key."""


class Threads:
    """A thread for each trial under way: they spend their time waiting for models."""

    def __init__(self, governor: Gate, deliver: Deliver) -> None:
        self.gateway, self.deliver = Gateway(governor), deliver

    def prepare(self, needs: Needs, tell: Callable[[str], None]) -> None:
        needs.prepare(self.gateway, tell)

    def submit(self, key: int, spec: TrialSpec, stored: TrialRecord | None) -> None:
        def work() -> None:
            try:
                record = run_trial(spec, self.gateway, stored, lambda kept: self.deliver(Result(key, kept, False)))
                self.deliver(Result(key, record))
            except BaseException as error:
                self.deliver(error)

        runtime.in_thread(work)
