"""Assertions about the text of the answer."""

from dataclasses import dataclass

from maseval_hydra.evaluators.base import Evaluator, TrialView
from maseval_hydra.records import Evaluation


@dataclass(frozen=True)
class Contains(Evaluator):
    """Passes if the answer holds this text, in this letter case."""

    value: str

    def evaluate(self, trial: TrialView) -> Evaluation:
        found = self.value in trial.answer
        return Evaluation.of(found, f"the answer {'contains' if found else 'does not contain'} {self.value!r}")
