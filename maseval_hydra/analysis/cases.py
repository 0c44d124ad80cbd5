"""Trials, case by case."""

from typing import Any

import pandas as pd
from rich.text import Text

from maseval_hydra.terminal import plain

EXCERPT = 300
MARKS = {True: ("PASS", "green"), False: ("FAIL", "red"), None: ("----", "yellow")}


def cases(frame: pd.DataFrame) -> Text:
    """PASS, FAIL with the failing evaluations and the answer, or ERROR with its cause."""
    text = Text()
    trial: Any
    for trial in frame[frame["status"] != "not_run"].itertuples():
        crashed = trial.status.endswith("_error")
        word, style = ("ERROR", "yellow") if crashed else ("PASS", "green") if trial.passed else ("FAIL", "red")
        text.append(f"{word:<5}", style).append(f" {_excerpt(trial.task_id)}\n")
        if trial.status != "ok":
            text.append(f"      {trial.status}: {_excerpt(trial.error)}\n")
        elif not trial.passed:
            for found in trial.evaluations:
                if found["points"] and not found["passed"]:
                    text.append(f"      {_excerpt(found['name'])}: {_excerpt(found['reason'])}\n")
            text.append(f"      answer: {_excerpt(trial.answer)}\n", "dim")
    return text


def criteria(frame: pd.DataFrame) -> Text:
    """Each trial's points, and every criterion with its reason."""
    text = Text()
    trial: Any
    for trial in frame.itertuples():
        won = sum(found["points"] * (found["score"] or 0) for found in trial.evaluations)
        possible = sum(found["points"] for found in trial.evaluations)
        result = f"{won:g} of {possible:g} points" if trial.status == "ok" else "not graded"
        text.append(f"{_excerpt(trial.task_id)}: {result}\n", "bold")
        for found in trial.evaluations:
            word, style = MARKS[found["passed"] if found["points"] else None]
            text.append(word, style).append(f" [{found['points']:g}] {plain(found['name'])}\n")
            text.append(f"     {plain(found['reason'])}\n", "dim")
        text.append("\n")
    return text


def _excerpt(value: object) -> str:
    line = " ".join(plain(value)[: 4 * EXCERPT].split())
    return line if len(line) <= EXCERPT else line[:EXCERPT] + "..."
