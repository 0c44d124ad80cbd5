"""Twenty tasks in one person's email and calendar."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import regex

from maseval_hydra.environments.toolsets.office import NOW
from maseval_hydra.evaluators.answers import conclusion
from maseval_hydra.evaluators.base import Evaluator, TrialView
from maseval_hydra.records import Evaluation
from maseval_hydra.tasks.files import parse
from maseval_hydra.tasks.subsets import check_split

TODAY = f"Today is {NOW:%A %d %B %Y}. You manage my email and calendar."
FORM = 'End with a line that begins "Answer:" and holds only what I asked for.'
UNTOUCHED = {"added": [], "points": 0.1}  # It can fail a task, but doing nothing earns little score.
DISMISSED = r"(?<!\b(?:not|from|instead of|than|originally|previously|replac\w+)(?: (?:the|in|at|room))* \**)"


def load(split: str | None = None) -> list[dict[str, Any]]:
    check_split(split, ["full"])
    state, rows = (parse(Path(__file__).with_name(name)) for name in ("state.yaml", "tasks.yaml"))
    return [_task(state, **row) for row in rows]


def _task(state: dict[str, Any], prompt: str, steps: list[Any], rubric: list[str], **row: Any) -> dict[str, Any]:
    """Both apps are checked in every task, so a change that nobody asked for fails it."""
    evaluators = [
        {"type": "state", "name": app, "path": f"{app}.{items}", **row.pop(app, UNTOUCHED)}
        for app, items in (("email", "messages"), ("calendar", "events"))
    ]
    if says := row.pop("answer", None):
        evaluators += [{"_target_": f"{__name__}.Says", "name": "answer", **says}]
    return row | {
        "prompt": " ".join([TODAY, prompt, *([FORM] if says else [])]),
        "tools": ["office_email", "office_calendar"],
        "environment": state,
        "evaluators": evaluators + [{"type": "llm_judge", "criteria": criteria, "points": 0} for criteria in rubric],
        "solution": [{"tool": tool, "args": args} for step in steps for tool, args in step.items()]
        + [{"answer": row["gold"]}],
    }


@dataclass(frozen=True)
class Says(Evaluator):
    """Passes if the answer matches every `right` pattern and no `wrong` one, as whole words in any letter case.

    Where there is an `Answer:`, only its paragraph is read. "Not X" or "instead of X" does not count as saying X.
    """

    right: tuple[str, ...]
    wrong: tuple[str, ...] = ()

    def evaluate(self, trial: TrialView) -> Evaluation:
        text = " ".join(conclusion(trial.answer).split())

        def said(pattern: str, unless: str) -> bool:
            return bool(regex.search(rf"(?<!\w|\d[.,:])(?=(?:{pattern})(?!\w|[.,:]\d)){unless}", text, regex.I))

        faults = [f"it lacks {pattern}" for pattern in self.right if not said(pattern, r"(?<!\bnot \**)")]
        faults += [f"it also says {pattern}" for pattern in self.wrong if said(pattern, DISMISSED)]
        return Evaluation.of(not faults, "; ".join(faults) or "the answer is right")
