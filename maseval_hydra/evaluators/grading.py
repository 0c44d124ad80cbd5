"""Run a task's evaluators over a finished trial."""

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from maseval_hydra.errors import InputError, Stopped, explain
from maseval_hydra.evaluators import build_evaluator, label
from maseval_hydra.evaluators.base import Evaluator, TrialView
from maseval_hydra.records import Evaluation, TrialRecord
from maseval_hydra.runtime import in_thread
from maseval_hydra.tasks.task import Task

if TYPE_CHECKING:
    from maseval_hydra.models.handle import Model


def evaluate_all(task: Task, record: TrialRecord, new_judge: "Callable[[], Model] | None") -> list[Evaluation]:
    """One evaluation for each evaluator, under a name of its own. Those that ask the judge run side by side."""
    evaluators = [build_evaluator(spec) for spec in task.evaluators]
    view, results = TrialView(task, record), []
    for evaluator in evaluators:
        if record.status != "ok" or not view.answer.strip():
            why = "the answer is empty" if record.status == "ok" else f"no answer: {record.error}"
            results.append(partial(Evaluation.of, False, why))
        elif not evaluator.needs_judge:
            results.append(partial(_evaluate, evaluator, view))
        elif new_judge is None:
            results.append(partial(Evaluation, None, "not judged: judge.id is not set"))
        else:
            results.append(
                partial(in_thread(partial(_evaluate, evaluator, replace(view, judge=new_judge())))[1].result)
            )
    seen: Counter[str] = Counter()
    evaluations = []
    for spec, evaluator, result in zip(task.evaluators, evaluators, results, strict=True):
        seen[name := label(spec)] += 1
        name = name if seen[name] == 1 else f"{name} {seen[name]}"
        evaluations.append(replace(result(), name=name, points=evaluator.points))
    return evaluations


def _evaluate(evaluator: Evaluator, view: TrialView) -> Evaluation:
    try:
        found = evaluator.evaluate(view)
        if not isinstance(found, Evaluation) or not (found.score is None or 0 <= found.score <= 1):
            raise InputError(f"return Evaluation.of(passed, reason), or a score from 0 to 1 in one; not {found!r}")
    except (Exception, Stopped, SystemExit) as error:
        return Evaluation(None, f"not graded: {explain(error)}")
    if found.score is None:
        return Evaluation(None, str(found.reason))
    return Evaluation(
        float(found.score), str(found.reason), bool(found.score == 1 if found.passed is None else found.passed)
    )
