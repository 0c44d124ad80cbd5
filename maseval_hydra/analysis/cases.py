"""Trials, case by case."""

import textwrap
from collections.abc import Iterator
from typing import Any

import pandas as pd
from rich.segment import Segment
from rich.style import Style

from maseval_hydra.terminal import out, plain

EXCERPT = 300
MARKS = {True: ("PASS", "green"), False: ("FAIL", "red"), None: ("----", "yellow")}


def cases(frame: pd.DataFrame) -> Iterator[Segment]:
    """PASS, FAIL with the failing evaluations and the answer, or ERROR with its cause."""
    trial: Any
    for trial in frame[frame["status"] != "not_run"].itertuples():
        word, style = ("ERROR", "yellow") if trial.status.endswith("_error") else MARKS[bool(trial.passed)]
        yield Segment(f"{word:<5}", Style.parse(style))
        yield Segment(f" {_excerpt(trial.task_id)}\n")
        if trial.status != "ok":
            yield _indented(f"{trial.status}: {_excerpt(trial.error)}")
        elif not trial.passed:
            for found in trial.evaluations:
                if found["points"] and not found["passed"]:
                    yield _indented(f"{_excerpt(found['name'])}: {_excerpt(found['reason'])}")
            yield _indented(f"answer: {_excerpt(trial.answer)}", "dim")
    yield Segment.line()


def criteria(frame: pd.DataFrame) -> Iterator[Segment]:
    """Each trial's points, and every criterion with its reason."""
    trial: Any
    for trial in frame.itertuples():
        won = sum(found["points"] * (found["score"] or 0) for found in trial.evaluations)
        possible = sum(found["points"] for found in trial.evaluations)
        result = f"{won:g} of {possible:g} points" if trial.status == "ok" else "not graded"
        yield Segment(f"{_excerpt(trial.task_id)}: {result}\n", Style.parse("bold"))
        for found in trial.evaluations:
            word, style = MARKS[found["passed"] if found["points"] else None]
            yield Segment(f"{word:<5}", Style.parse(style))
            yield Segment(_indented(f"[{found['points']:g}] {plain(found['name'])}").text[5:])
            yield _indented(plain(found["reason"]), "dim")
        yield Segment.line()


def _indented(text: str, style: str = "none") -> Segment:
    """Segments, as rich takes a millisecond a trial to lay out text."""
    lines = textwrap.wrap(text, out.width - 6, break_on_hyphens=False)
    return Segment("".join(f"      {line}\n" for line in lines), Style.parse(style))


def _excerpt(value: object) -> str:
    line = " ".join(plain(value)[: 4 * EXCERPT].split())
    return line if len(line) <= EXCERPT else line[:EXCERPT] + "..."
