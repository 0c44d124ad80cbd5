"""What an evaluator is, and what it may look at."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar

from maseval_hydra.records import Evaluation, TrialRecord, Usage
from maseval_hydra.tasks.task import Task

if TYPE_CHECKING:
    from maseval_hydra.models.handle import Model


@dataclass(frozen=True)
class ToolCall:
    name: str
    args: Any
    result: str
    """The text that the agent was given."""
    error: str | None
    agent: str
    invalid: bool = False
    """It reached no tool, because of its name or its arguments."""

    @property
    def data(self) -> Any:
        """The result parsed as JSON, or else the text."""
        try:
            return json.loads(self.result)
        except ValueError:
            return self.result


@dataclass(frozen=True)
class TrialView:
    """A finished trial. Evaluators are called only if the system gave an answer that is not empty."""

    task: Task
    record: TrialRecord
    judge: "Model | None" = None

    @property
    def answer(self) -> str:
        return self.record.answer or ""

    @property
    def replies(self) -> list[str]:
        """Everything that the system told the user; the answer is the last."""
        return [m["content"] for m in self.record.conversation if m["role"] == "assistant"] or [self.answer]

    @property
    def state(self) -> dict[str, Any]:
        return self.record.state

    @property
    def usage(self) -> Usage:
        return self.record.usage

    @cached_property
    def tool_calls(self) -> list[ToolCall]:
        """Calls made in the graded copy of the environment, failed ones included, without delegations."""
        return [
            ToolCall(span.name, span.inputs, span.outputs or "", span.error, span.agent, span.invalid)
            for span in self.record.spans
            if span.kind == "tool" and span.workspace == self.record.workspace
        ]


class Evaluator:
    """One test of a finished trial. Subclass it as a dataclass: the fields are its config.

    A static `prepare()` is called once before any trial, for slow set-up.
    """

    points: float = 1.0
    """Its weight in the score, from the task. With 0 it is reported and decides nothing."""
    needs_judge: ClassVar[bool] = False

    def evaluate(self, trial: TrialView) -> Evaluation:
        """Unless the result says otherwise, it passes at a score of 1. An exception is a `grader_error`."""
        raise NotImplementedError

    def faults(self, task: Task, tools: list[str] | None) -> list[str]:
        """Why it could never pass on this task, whose tools have these names (None if they are not known yet)."""
        return []
