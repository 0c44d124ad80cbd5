"""In a factorial sweep, how far each setting moves the pass rate."""

import math
from collections import defaultdict
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from maseval_hydra.analysis.conditions import Condition
from maseval_hydra.analysis.statistics import ALPHA, Interval, difference_interval, paired_p
from maseval_hydra.analysis.trials import Tally, by_unit
from maseval_hydra.analysis.wording import label, points, span


@dataclass(frozen=True)
class Effect:
    """`spread` is the best level's pass rate less the worst's. Its interval allows for having picked those two."""

    factor: str
    levels: dict[str, float]
    spread: float
    interval: Interval
    sentence: str


def effects(conditions: list[Condition], varying: list[str]) -> list[Effect]:
    found = [effect for key in varying if (effect := _effect(key, conditions))]
    return sorted(found, key=lambda effect: -effect.spread)


def _effect(key: str, conditions: list[Condition]) -> Effect | None:
    """Only tasks and settings that were graded at every level count, so that no level gets the easier mix."""
    blocks: dict[tuple[Any, ...], dict[Any, Tally]] = defaultdict(dict)
    for each in conditions:
        others = tuple(value for name, value in each.condition.items() if name != key)
        if each.rated:
            blocks[others][each.condition[key]] = each.tally
    levels = list(dict.fromkeys(each.condition[key] for each in conditions))
    rates, units = [], []
    for block in blocks.values():
        if len(block) == len(levels):
            tallies = [block[level] for level in levels]
            tasks = reduce(np.intersect1d, [tally.task[tally.graded == tally.trials] for tally in tallies])
            places = [(tally, np.searchsorted(tally.task, tasks)) for tally in tallies]
            same = np.ptp([tally.version[at] for tally, at in places], axis=0) == 0
            rates.append(np.array([tally.rate[at[same]] for tally, at in places]))
            units.append(tallies[0].unit[places[0][1][same]])
    if sum(len(each) > 0 for each in units) < 2:
        return None
    means = np.array([by_unit(row, np.concatenate(units)) for row in np.hstack(rates)])
    order = np.argsort(-means.mean(axis=1), kind="stable")
    gap = means[order[0]] - means[order[-1]]
    interval = difference_interval(gap, paired_p(gap), ALPHA / math.comb(len(levels), 2))
    ranked = {label({key: levels[index]}): float(means[index].mean()) for index in order}
    listed = ", ".join(f"{name} ({points(rate)}%)" for name, rate in ranked.items())
    sentence = f"{key} moves the pass rate by {points(gap.mean())} points {span(interval, '+')}"
    sentence += f"{'' if interval[0] > 0 else ', which may be chance'}: {listed}."
    return Effect(key, ranked, float(gap.mean()), interval, sentence)
