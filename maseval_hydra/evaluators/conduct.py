"""Assertions about how the system went about the task."""

from dataclasses import dataclass

from maseval_hydra.evaluators.base import Evaluator, TrialView
from maseval_hydra.records import Evaluation


@dataclass(frozen=True)
class ToolCalled(Evaluator):
    """Passes if any agent called the tool."""

    value: str

    def evaluate(self, trial: TrialView) -> Evaluation:
        names = sorted({call.name for call in trial.tool_calls})
        return Evaluation.of(self.value in names, f"called {', '.join(names) or 'no tool'}")
