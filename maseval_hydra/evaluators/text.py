"""Assertions about the text of the answer. All are case-sensitive, as AG2's are."""

from dataclasses import dataclass
from typing import Annotated

import regex
from pydantic import BeforeValidator, Field, NonNegativeInt

from maseval_hydra.config import as_list
from maseval_hydra.evaluators.base import Evaluator, TrialView
from maseval_hydra.records import Evaluation

Text = Annotated[str, Field(min_length=1)]
Texts = Annotated[tuple[Text, ...], BeforeValidator(as_list)]
PATTERN_SECONDS = 2


@dataclass(frozen=True)
class Contains(Evaluator):
    value: Text

    def evaluate(self, trial: TrialView) -> Evaluation:
        found = self.value in trial.answer
        return Evaluation.of(found, f"the answer {'contains' if found else 'does not contain'} {self.value!r}")


@dataclass(frozen=True)
class NotContains(Evaluator):
    """In a conversation, no reply may hold the text."""

    value: Text

    def evaluate(self, trial: TrialView) -> Evaluation:
        found = any(self.value in reply for reply in trial.replies)
        return Evaluation.of(not found, f"the answer {'contains' if found else 'does not contain'} {self.value!r}")


@dataclass(frozen=True)
class ContainsAll(Evaluator):
    values: Texts = ()
    value: Texts = ()
    """Another name for `values`."""

    def __post_init__(self) -> None:
        if bool(self.values) == bool(self.value):
            raise ValueError("give `values`, a list of texts")

    def evaluate(self, trial: TrialView) -> Evaluation:
        missing = [value for value in self.values + self.value if value not in trial.answer]
        return Evaluation.of(not missing, f"the answer lacks {missing}" if missing else "the answer contains them all")


@dataclass(frozen=True)
class ContainsAny(ContainsAll):
    def evaluate(self, trial: TrialView) -> Evaluation:
        values = list(self.values + self.value)
        found = [value for value in values if value in trial.answer]
        return Evaluation.of(bool(found), f"the answer contains {found or f'none of {values}'}")


@dataclass(frozen=True)
class Matches(Evaluator):
    """Passes if the pattern is found anywhere in the answer."""

    pattern: str = ""
    value: str = ""
    """Another name for `pattern`."""

    def __post_init__(self) -> None:
        if bool(self.pattern) == bool(self.value):
            raise ValueError("give a `pattern`")
        try:
            regex.compile(self.pattern or self.value)
        except (regex.error, RecursionError) as error:
            raise ValueError(f"the pattern {self.pattern or self.value!r} is broken: {error}") from None

    def evaluate(self, trial: TrialView) -> Evaluation:
        pattern = self.pattern or self.value
        try:
            found = regex.search(pattern, trial.answer, timeout=PATTERN_SECONDS, concurrent=True)
        except TimeoutError:
            return Evaluation(None, f"the pattern {pattern!r} was stopped after {PATTERN_SECONDS} s; simplify it")
        return Evaluation.of(bool(found), f"the answer {'matches' if found else 'does not match'} {pattern!r}")


@dataclass(frozen=True)
class MinLength(Evaluator):
    value: NonNegativeInt

    def evaluate(self, trial: TrialView) -> Evaluation:
        length = len(trial.answer)
        return Evaluation.of(length >= self.value, f"{length} characters; at least {self.value} are needed")


@dataclass(frozen=True)
class MaxLength(Evaluator):
    value: NonNegativeInt

    def evaluate(self, trial: TrialView) -> Evaluation:
        length = len(trial.answer)
        return Evaluation.of(length <= self.value, f"{length} characters; at most {self.value} are allowed")
