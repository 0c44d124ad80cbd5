"""One condition against its baseline, task by task."""

from dataclasses import dataclass, field

import numpy as np

from maseval_hydra.analysis import statistics
from maseval_hydra.analysis.conditions import Condition
from maseval_hydra.analysis.statistics import ALPHA, EPSILON, Floats, Interval
from maseval_hydra.analysis.trials import Settings, by_unit
from maseval_hydra.analysis.wording import label, points, span
from maseval_hydra.terminal import count


@dataclass
class Contrast:
    """`difference` and `p_unadjusted` use graded trials. `interval` and `p` also allow for the ungraded ones
    and for the number of comparisons, so they always agree with `verdict`."""

    condition: Settings
    baseline: Settings
    label: str
    baseline_label: str
    tasks: int
    units: int
    tasks_left_out: dict[str, int]
    ungraded: int
    won: list[str]
    lost: list[str]
    cost_ratio: float | None
    token_ratio: float | None
    difference: float | None = None
    worst_case_difference: float | None = None
    interval: Interval | None = None
    confidence: float = 1 - ALPHA
    p: float = 1.0
    p_unadjusted: float = 1.0
    verdict: str = "inconclusive"
    tasks_needed: int | None = None
    sentence: str = ""
    # The differences and their p: as graded, then with every ungraded trial against the condition, then for it.
    outcomes: list[tuple[Floats, float]] = field(default_factory=list, repr=False)


def contrasts(pairs: list[tuple[Condition, Condition]], task_ids: list[str]) -> list[Contrast]:
    every = [_pair(own, base, task_ids) for own, base in pairs]
    tested = [each for each in every if each.outcomes]
    for each, (p, alpha) in zip(tested, statistics.holm([each.p for each in tested]), strict=True):
        limits = [statistics.difference_interval(values, own_p, alpha) for values, own_p in each.outcomes]
        each.interval = min(low for low, _ in limits), max(high for _, high in limits)
        each.p, each.confidence = p, 1 - alpha
        if p < ALPHA:
            each.verdict = "better" if each.interval[0] > 0 else "worse"
        elif each.p_unadjusted >= alpha:
            each.tasks_needed = statistics.tasks_needed(each.outcomes[0][0], alpha)
    for each in every:
        each.sentence = _sentence(each)
    return every


def _pair(condition: Condition, baseline: Condition, task_ids: list[str]) -> Contrast:
    own, base = condition.tally, baseline.tally
    shared, i, j = np.intersect1d(own.task, base.task, assume_unique=True, return_indices=True)
    same = (own.version[i] == base.version[j]) | (own.graded[i] == 0) | (base.graded[j] == 0)
    i, j = i[same], j[same]
    gain, unit = own.rate[i] - base.rate[j], own.unit[i]
    both = ~np.isnan(gain)
    own_open, base_open = own.trials[i] - own.graded[i], base.trials[j] - base.graded[j]
    left_out = {
        "run under only one of the two": len(own.task) + len(base.task) - 2 * len(shared),
        "whose content or evaluators differ": int((~same).sum()),
        "not graded under both": int((~both).sum()),
    }

    def ratio(mine: Floats, theirs: Floats) -> float | None:
        above, below = mine[i][both].sum(), theirs[j][both].sum()
        return float(above / below) if below > 0 and not np.isnan(above) else None

    observed = by_unit(gain, unit)
    result = Contrast(
        condition=condition.condition,
        baseline=baseline.condition,
        label=condition.label,
        baseline_label=baseline.label,
        tasks=int(both.sum()),
        units=len(observed),
        tasks_left_out={why: number for why, number in left_out.items() if number},
        ungraded=int(own_open.sum() + base_open.sum()),
        won=[task_ids[task] for task in own.task[i][gain > EPSILON]],
        lost=[task_ids[task] for task in own.task[i][gain < -EPSILON]],
        cost_ratio=ratio(own.cost, base.cost),
        token_ratio=ratio(own.tokens, base.tokens),
    )
    if len(observed):
        worst = by_unit(own.passes[i] / own.trials[i] - (base.passes[j] + base_open) / base.trials[j], unit)
        best = by_unit((own.passes[i] + own_open) / own.trials[i] - base.passes[j] / base.trials[j], unit)
        outcomes = [observed, worst, best] if result.ungraded else [observed]
        result.outcomes = [(values, statistics.paired_p(values)) for values in outcomes]
        result.difference, result.worst_case_difference = float(observed.mean()), float(worst.mean())
        result.p_unadjusted = result.outcomes[0][1]
        if len({values.mean() > 0 for values in outcomes}) == 1:
            result.p = max(p for _, p in result.outcomes)
    return result


def _sentence(of: Contrast) -> str:
    equal = {k: v for k, v in of.condition.items() if of.baseline[k] == v}
    own, base = (label({k: v for k, v in side.items() if k not in equal}) for side in (of.condition, of.baseline))
    claim = (
        f"{own} against {base} is inconclusive"
        if of.verdict == "inconclusive"
        else f"{own} is {of.verdict} than {base}"
    )
    if equal:
        claim = f"With {label(equal)}, {claim}"
    if of.difference is None or of.interval is None:
        return f"{claim}: no task was graded under both."
    basis = count(of.tasks, "task") + (f" in {count(of.units, 'cluster')}" if of.units < of.tasks else "")
    p = "p < 0.001" if of.p < 0.001 else f"p = {of.p:.{3 if abs(of.p - ALPHA) < 0.001 else 2}g}"
    ratio, spend = (of.token_ratio, "tokens") if of.cost_ratio is None else (of.cost_ratio, "cost")
    text = (
        f"{claim}: {points(of.difference, '+')} points {span(of.interval, '+')} on {basis} "
        f"({len(of.won):,} won, {len(of.lost):,} lost, {p})"
        + ("." if ratio is None else f", at {ratio:.{1 if ratio >= 1.5 else 2}f} times the {spend}.")
    )
    if of.tasks_needed:
        small = abs(of.difference) < statistics.SMALLEST_OF_INTEREST - EPSILON
        text += f" About {count(of.tasks_needed, 'cluster' if of.units < of.tasks else 'task')} would settle "
        text += "whether they differ by 5 points." if small else "a difference of this size."
    if of.ungraded and of.verdict == "inconclusive":
        text += f" {count(of.ungraded, 'ungraded trial')} could go either way: finish the sweep first."
    return text
