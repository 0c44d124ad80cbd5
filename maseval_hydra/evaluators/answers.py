"""Compare the answer with an expected one, with no model."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated

from pydantic import Field, NonNegativeFloat

from maseval_hydra.evaluators.base import Evaluator, TrialView
from maseval_hydra.evaluators.text import Text
from maseval_hydra.numerals import Number, numbers_in, parse_number
from maseval_hydra.records import Evaluation

LABEL = re.compile(r"\banswer\*{0,2}:", re.IGNORECASE)
MARKER = re.compile(
    rf"(?:{LABEL.pattern}|(?<!this )(?<!that )\banswer is\b:?|^####(?= *[-$\d]))[\s*]*|\\boxed\{{",
    re.IGNORECASE | re.MULTILINE,
)
BOXED = re.compile(r"(?:[^{}]|\{[^{}]*+\})*+")
LATEX = {
    re.compile(r"\\[dt]?frac\{(\d+)\}\{(\d+)\}"): r"\1/\2",
    re.compile(r"\\(?:text|textbf|mathrm|mathbf)\{([^{}]*)\}"): r"\1",
    re.compile(r"(?<=\d)(?:\{,\}|,\\!|\\,)(?=\d)"): ",",
    re.compile(r"\\([$%])"): r"\1",
}
EQUALS_OUTSIDE_BRACKETS = re.compile(r"=(?![^()]{0,200}\))")
LISTED = re.compile(r"\s*(?:[,;/]|,? (?:or|and) |\n\s*[-*]?)\s*")


def stated(answer: str) -> str | None:
    """The rest of the line after the last `Answer:`, `the answer is` or `####`, or what the last `\\boxed{}` holds."""
    if not (markers := list(MARKER.finditer(answer))):
        return None
    line = answer[markers[-1].end() :].partition("\n")[0]
    boxed = BOXED.match(line) if markers[-1][0].endswith("{") else None
    return _without_latex(boxed[0] if boxed else line)


def conclusion(answer: str) -> str:
    """The paragraph that is stated as the answer, or else all of it."""
    *working, last = MARKER.split(answer)
    return last.partition("\n\n")[0] if working else last


def _without_latex(text: str) -> str:
    for pattern, plain in LATEX.items():
        text = pattern.sub(plain, text)
    return text


def normalised(text: str) -> str:
    """Without letter case, extra spaces, and the quotes, emphasis and full stop around it."""
    text = unicodedata.normalize("NFKC", _without_latex(text))
    return " ".join(text.casefold().split()).lstrip("*`\"'“ ").rstrip("*`\"'”.! ")


@dataclass(frozen=True)
class Exact(Evaluator):
    """Passes if the whole answer, or what it states as the answer, is this text."""

    value: Text
    anywhere: bool = False
    """Where no answer is stated as such, also pass if the text stands in the answer as whole words."""

    def evaluate(self, trial: TrialView) -> Evaluation:
        expected, part = normalised(self.value), stated(trial.answer)
        given = normalised(trial.answer if part is None else part)
        same = expected in (given, normalised(trial.answer))
        if self.anywhere and not same:
            same = bool(re.search(rf"(?<!\w){re.escape(expected)}(?!\w)", given))
        return Evaluation.of(
            same, f"expected {self.value!r}" + (", and found it" if same else f", not {given[:200]!r}")
        )


@dataclass(frozen=True)
class Numeric(Evaluator):
    """Passes if the answer's number is this one.

    That is the first number of what it states as the answer, else its last number that is not from the prompt.
    One of a list, as in "41 or 42", is no answer.
    """

    value: float | str
    tolerance: NonNegativeFloat = 0
    relative_tolerance: NonNegativeFloat = 0
    anywhere: bool = False
    """Where no answer is stated as such, let any of the answer's numbers count."""

    def __post_init__(self) -> None:
        if parse_number(self.value) is None:
            raise ValueError(f"{self.value!r} is not a number; write it as 1234.5, 1,234.50, $12 or 12%")

    def evaluate(self, trial: TrialView) -> Evaluation:
        expected = parse_number(self.value)
        assert expected
        text, chosen, listed = self._read(trial)
        right = [n for n in chosen if n.equals(expected, self.tolerance, self.relative_tolerance)]
        if any(number not in listed for number in right):
            return Evaluation.of(
                True, f"expected {expected.value:.15g}, and found {text[right[0].start : right[0].end]}"
            )
        found = "it only in a list of numbers" if right else ", ".join(text[n.start : n.end] for n in chosen[:10])
        return Evaluation.of(False, f"expected {expected.value:.15g}, but found {found or 'no number'}")

    def _read(self, trial: TrialView) -> tuple[str, list[Number], set[Number]]:
        """The text that holds the answer, the numbers that may be it, and those that stand in a list."""
        part = EQUALS_OUTSIDE_BRACKETS.split(stated(trial.answer) or "")[-1]
        # After `Answer: unknown`, no number from the working may stand in.
        text = part if numbers_in(part) else LABEL.split(trial.answer)[-1]
        numbers = numbers_in(text)
        pairs = pairwise(numbers)
        listed = {n for a, b in pairs if a.value != b.value and _in_a_list(text, a, b) for n in (a, b)}
        if text is part:
            return text, numbers[:1], listed
        asked = {number.value for number in numbers_in(trial.task.prompt)}
        # A result after an equals sign counts even when the prompt happens to hold the same number.
        own = [
            n for n in numbers if n.value not in asked or text[max(0, n.start - 4) : n.start].rstrip(" *").endswith("=")
        ]
        return text, numbers if self.anywhere else (own or numbers)[-1:], listed


def _in_a_list(text: str, first: Number, second: Number) -> bool:
    gap = text[first.end : second.start]
    if "\n" in gap and text[max(0, first.start - 20) : first.start].rpartition("\n")[2].strip(" -*"):
        return False  # A sentence that ends in a number, and a number on the next line.
    return len(gap) < 20 and bool(LISTED.fullmatch(gap))


@dataclass(frozen=True)
class TokenF1(Evaluator):
    """Scores the overlap of words with the expected answer, leaving out articles and punctuation."""

    value: Text
    threshold: Annotated[float, Field(gt=0, le=1)] = 1.0

    def evaluate(self, trial: TrialView) -> Evaluation:
        given, expected = _words(trial.answer), _words(self.value)
        f1 = 2 * (given & expected).total() / (given.total() + expected.total() or 1)
        return Evaluation(f1, f"token F1 is {f1:.2f} against {self.value[:200]!r}", f1 >= self.threshold)


def _words(text: str) -> Counter[str]:
    words = re.findall(r"\d+(?:[.,]\d+)+|\w+", normalised(text))
    return Counter([word for word in words if word not in ("a", "an", "the")] or words)
