"""Check a benchmark with no paid call: each worked solution must pass, and each cheat must fail."""

import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from maseval_hydra.config import REFERENCE, Config, ModelConfig
from maseval_hydra.errors import InputError
from maseval_hydra.evaluators import build_evaluator
from maseval_hydra.models.gateway import Gateway
from maseval_hydra.models.governor import Governor
from maseval_hydra.numerals import numbers_in
from maseval_hydra.records import TrialRecord
from maseval_hydra.sweep.executors import Needs
from maseval_hydra.sweep.plan import make_plan
from maseval_hydra.sweep.wallet import Wallet
from maseval_hydra.tasks.task import Step
from maseval_hydra.trial.run import run_trial
from maseval_hydra.trial.spec import TrialSpec

NOTHING = "OK."
NUMBERS_TRIED = 3


@dataclass(frozen=True)
class Finding:
    """With neither a fault nor a reason why it is unchecked, the task is sound."""

    task_id: str
    faults: Sequence[str] = ()
    unchecked: str | None = None


def audit(config: Config) -> Iterator[Finding]:
    """A finding for each task of the config, in order. Its models are never called."""
    player = ModelConfig.model_validate({"id": REFERENCE, "price": {"input": 0, "output": 0}})
    # The plan refuses judged points without a judge. This one is taken from each trial before it is played.
    free = {"model": player, "roles": {}, "user": ModelConfig.model_validate({}), "judge": player, "budget_usd": None}
    plan = make_plan([config.model_copy(update=free)], [])
    if plan.one_at_a_time:
        raise InputError("audit plays each task many times, and a world at a URL cannot be reset; give its script")
    gateway, specs = Gateway(Governor(Wallet(None, 0))), [replace(spec, judge=None) for spec in plan.jobs[0].trials]
    Needs.of(specs, specs, plan.classes).prepare(gateway, lambda message: None)
    pool = ThreadPoolExecutor(config.concurrency)
    try:
        yield from pool.map(lambda spec: _Player(spec, gateway).finding(), specs)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


class _Unchecked(Exception):
    """The audit of a task cannot be finished, for this reason."""


class _Player:
    def __init__(self, spec: TrialSpec, gateway: Gateway) -> None:
        self.spec, self.task, self.gateway = spec, spec.task, gateway
        self.calls = [step for step in self.task.solution if step.tool]
        self.answer = next((step.answer for step in reversed(self.task.solution) if step.answer is not None), "")

    def finding(self) -> Finding:
        solved = self.play(self.answer, self.calls) if self.task.solution else None
        evaluators = [build_evaluator(spec) for spec in self.task.evaluators]
        faults = list(_unsolved(solved, [not e.needs_judge for e in evaluators])) if solved else []
        if any(evaluator.needs_judge and evaluator.points for evaluator in evaluators):
            return Finding(self.task.id, faults, "its points need a judge")
        try:
            for cheat in self.cheats(None if faults else solved):
                faults.append(f"fooled by an agent that {cheat}")
        except _Unchecked as error:
            return Finding(self.task.id, faults, str(error))
        return Finding(self.task.id, faults, None if solved else "it has no worked solution")

    def cheats(self, solved: TrialRecord | None) -> Iterator[str]:
        """Those that pass."""
        idle = self.play(NOTHING)
        if _passed(idle):
            yield "does nothing"
            return
        acts = bool(solved and solved.state != idle.state)
        calls = self.calls if solved else []
        # After the solution's calls, a task that grades only those rightly passes any answer.
        reads_answer = bool(calls) and not acts and not self.passes(NOTHING, calls)
        if self.passes(self.task.prompt) or (reads_answer and self.passes(self.task.prompt, calls)):
            yield "repeats the prompt"
        if acts and self.passes(self.answer):
            yield "claims success without acting"
        for steps in [[], calls] if calls else [[]]:
            if listing := self.passing_list(steps):
                yield f"lists every candidate{' after its tool calls' if steps else ''}: {_brief(listing)}"
                return
        if calls and not acts and self.spec.system.world and self.passes(self.answer):
            raise _Unchecked("its answer passes with no call, and a world does not show whether the solution acts")

    def passing_list(self, calls: list[Step]) -> str | None:
        """A list must pass both ways round, since an evaluator that reads one end of it takes just one guess."""
        for before, options, after, wrong in self.choices():
            for forward, backward in zip(
                *(_lists(before, way, after) for way in (options, options[::-1])), strict=True
            ):
                if self.passes(forward, calls) and self.passes(backward, calls):
                    if wrong is None or not self.passes(before + wrong + after, calls):
                        return forward
                    break
        return None

    def choices(self) -> Iterator[tuple[str, Sequence[str], str, str | None]]:
        """The solution's answer around a gap, and the candidates for the gap.

        Derived ones come with a wrong one. If that passes alone, the gap is not what the task asks for.
        """
        answer, candidates = self.answer, list(dict.fromkeys(self.task.candidates))
        if len(candidates) > 1:
            found = [m for text in candidates for m in re.finditer(rf"(?<!\w){re.escape(text)}(?!\w)", answer)]
            start, end = max((m.span() for m in found), key=lambda span: (span[1], -span[0]), default=(0, len(answer)))
            yield answer[:start], candidates, answer[end:], None
        elif "```" not in answer:
            if said := re.match(r"(?i)(?:answer: *)?(yes|no)\b", answer):
                other = "No" if said[1].lower() == "yes" else "Yes"
                yield answer[: said.start(1)], [said[1], other], answer[said.end() :], other
            for number in numbers_in(answer)[: -NUMBERS_TRIED - 1 : -1]:
                lower, higher = (f"{number.value + by * max(1, abs(number.value) // 4):.12g}" for by in (-1, 1))
                options = [lower, answer[number.start : number.end], higher]
                yield answer[: number.start], options, answer[number.end :], higher

    def passes(self, answer: str, calls: Sequence[Step] = ()) -> bool:
        return _passed(self.play(answer, calls))

    def play(self, answer: str, calls: Sequence[Step] = ()) -> TrialRecord:
        task = self.task.model_copy(update={"solution": (*calls, Step(answer=answer))})
        record = run_trial(replace(self.spec, task=task), self.gateway)
        assert record, "only a sweep cuts a trial off"
        return record


def _passed(record: TrialRecord) -> bool:
    if record.passed is None:
        raise _Unchecked(f"a cheat was not graded ({_brief(record.error)})")
    return record.passed


def _unsolved(record: TrialRecord, decidable: list[bool]) -> Iterator[str]:
    if record.answer is None:
        yield f"unsolvable: the solution ends in {record.status}: {_brief(record.error)}"
        return
    for evaluation, counts in zip(record.evaluations, decidable, strict=True):
        if counts and evaluation.points and not evaluation.passed:
            yield f"unsolvable: the solution fails {evaluation.name}: {_brief(evaluation.reason)}"


def _lists(before: str, options: Sequence[str], after: str) -> list[str]:
    """The candidates in the gap; the whole answer once for each; and the candidates alone."""
    each = "\n".join(before + option + after for option in options)
    return list(dict.fromkeys([before + " or ".join(options) + after, each, ", ".join(options)]))


def _brief(text: str | None) -> str:
    text = " ".join(str(text).split())
    return text if len(text) <= 160 else f"{text[:157]}..."
