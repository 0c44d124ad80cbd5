"""What one condition achieved and spent."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from maseval_hydra.analysis.statistics import Floats, Interval, all_of_k, mean_interval
from maseval_hydra.analysis.trials import Settings, Tally, Trials, by_unit
from maseval_hydra.tracking.results import COSTS, COUNTS

ENOUGH_GRADED = 0.9


@dataclass
class Condition:
    """Rates and scores are means over tasks of graded trials. Totals are over all trials. None means unknown."""

    tally: Tally = field(repr=False)
    condition: Settings
    label: str
    reference: bool
    tasks: int
    trials: int
    graded: int
    passes: int
    ungraded: dict[str, int]
    pass_rate: float | None
    interval: Interval | None
    worst_case_pass_rate: float
    score: float | None
    score_interval: Interval | None
    pass_at_k: dict[str, float]
    pass_k: dict[str, float]
    cost_per_trial: float | None
    cost_per_pass: float | None
    tokens_per_trial: float | None
    seconds_median: float | None
    seconds_p95: float | None
    totals: dict[str, float | None]
    frontier: bool | None = None

    @property
    def rated(self) -> bool:
        """Whether a rate may be shown. With many trials ungraded, or as a perfect one, it would mislead."""
        return self.graded == self.trials or (self.graded >= ENOUGH_GRADED * self.trials and self.passes < self.graded)


def summarise(trials: Trials, tally: Tally, condition: Settings, label: str = "", reference: bool = False) -> Condition:
    done = tally.graded > 0
    graded_rows, passes = tally.rows[trials.graded[tally.rows]], int(tally.passes.sum())

    def estimate(values: Floats) -> tuple[float | None, Interval | None]:
        means = by_unit(values, tally.unit)
        return (float(means.mean()), mean_interval(means)) if len(means) else (None, None)

    def each_k(hits: Floats) -> dict[str, float]:
        chances = all_of_k(hits[done], tally.graded[done]) if done.any() else np.empty(0)
        return {str(k): float(by_unit(row, tally.unit[done]).mean()) for k, row in enumerate(chances, 1)}

    def mean(values: Floats) -> float | None:
        return float(values[done].mean()) if done.any() and not np.isnan(values[done]).any() else None

    seconds = trials.numbers["seconds"][graded_rows]
    seconds = seconds[~np.isnan(seconds)]
    median, p95 = np.percentile(seconds, [50, 95]).tolist() if len(seconds) else (None, None)
    cost = trials.total("cost_usd", graded_rows)
    pass_rate, interval = estimate(tally.rate)
    score, score_interval = estimate(tally.score)
    return Condition(
        tally=tally,
        condition=condition,
        label=label,
        reference=reference,
        tasks=len(tally.task),
        trials=len(tally.rows),
        graded=len(graded_rows),
        passes=passes,
        ungraded=dict(Counter(s or "ungraded" for s in trials.status[tally.rows[~trials.graded[tally.rows]]])),
        pass_rate=pass_rate,
        interval=interval,
        worst_case_pass_rate=float(by_unit(tally.passes / tally.trials, tally.unit).mean()),
        score=score,
        score_interval=score_interval,
        pass_at_k={k: 1 - chance for k, chance in each_k(tally.graded - tally.passes).items()},
        pass_k=each_k(tally.passes),
        cost_per_trial=mean(tally.cost),
        cost_per_pass=cost / passes if cost is not None and passes else None,
        tokens_per_trial=mean(tally.tokens),
        seconds_median=median,
        seconds_p95=p95,
        totals={name: trials.total(name, tally.rows) for name in (*COSTS, *COUNTS)},
    )


def frontier(conditions: list[Condition], spend: str) -> list[bool | None]:
    """For each condition, whether no other is as good for less, or better for the same.

    None where that cannot be said: unknown spend, too few graded trials, the reference model, or other tasks.
    """
    task_sets = [each.tally.task.tobytes() for each in conditions]
    usual = Counter(task_sets).most_common(1)[0][0]
    points = [
        (round(getattr(each, spend), 12), round(each.pass_rate or 0, 9))
        if each.rated and getattr(each, spend) is not None and tasks == usual and not each.reference
        else None
        for each, tasks in zip(conditions, task_sets, strict=True)
    ]
    known = set(filter(None, points))
    return [own and not any(other[0] <= own[0] and other[1] >= own[1] for other in known - {own}) for own in points]
