"""Assertions about how the system went about the task."""

from dataclasses import dataclass
from typing import ClassVar

from pydantic import NonNegativeFloat

from maseval_hydra.errors import unknown
from maseval_hydra.evaluators.base import Evaluator, TrialView
from maseval_hydra.records import Evaluation
from maseval_hydra.tasks.task import Task


@dataclass(frozen=True)
class ToolCalled(Evaluator):
    """Passes if some agent reached the tool, which a call with arguments that do not fit does not."""

    value: str

    def evaluate(self, trial: TrialView) -> Evaluation:
        names = sorted({call.name for call in trial.tool_calls if not call.invalid})
        if self.value in names:
            return Evaluation.of(True, f"{self.value} was called")
        return Evaluation.of(False, f"{self.value} was not called; these were: {', '.join(names) or 'none'}")

    def faults(self, task: Task, tools: list[str] | None) -> list[str]:
        if tools is None or self.value in tools:
            return []
        return [f"it cannot pass, as nobody offers the tool that it expects: {unknown('tool', self.value, tools)}"]


@dataclass(frozen=True)
class ToolNotCalled(Evaluator):
    """Fails if some agent tried to call the tool."""

    value: str

    def evaluate(self, trial: TrialView) -> Evaluation:
        called = any(call.name == self.value for call in trial.tool_calls)
        return Evaluation.of(not called, f"{self.value} was {'' if called else 'not '}called")


@dataclass(frozen=True)
class NoError(Evaluator):
    """Passes if the system answered: a trial that crashed or ran out fails every evaluator."""

    value: bool = True

    def evaluate(self, trial: TrialView) -> Evaluation:
        return Evaluation.of(True, "the system answered without an error")


@dataclass(frozen=True)
class AtMost(Evaluator):
    value: NonNegativeFloat
    unit: ClassVar[str]

    def measure(self, trial: TrialView) -> float | None:
        raise NotImplementedError

    def evaluate(self, trial: TrialView) -> Evaluation:
        if (used := self.measure(trial)) is None:
            return Evaluation(None, f"the {self.unit} used are not known; the provider must count, and have a price")
        return Evaluation.of(used <= self.value, f"{used:g} {self.unit}; at most {self.value:g} are allowed")


class MaxTurns(AtMost):
    unit = "model calls"

    def measure(self, trial: TrialView) -> float:
        return trial.usage.model_calls


class MaxTokens(AtMost):
    unit = "tokens"

    def measure(self, trial: TrialView) -> float | None:
        return trial.usage.tokens or None


class MaxCost(AtMost):
    unit = "dollars"

    def measure(self, trial: TrialView) -> float | None:
        return trial.usage.cost_usd


class MaxTime(AtMost):
    unit = "seconds"

    def measure(self, trial: TrialView) -> float:
        return trial.record.seconds
