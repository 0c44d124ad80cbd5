"""Intervals and tests over one number per task. docs/comparing.md gives the method, and measures it."""

import math
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray
from scipy.special import bdtr, betaincinv, ndtr, ndtri

Floats = NDArray[np.float64]
Interval = tuple[float, float]

ALPHA = 0.05
POWER = 0.8
SMALLEST_OF_INTEREST = 0.05
EPSILON = 1e-9
EXACT_UP_TO = 400
MAX_STEPS = 40_000


def mean_interval(values: Floats) -> Interval:
    """A 95% interval for the mean of values from 0 to 1. On zeros and ones it is Clopper-Pearson's."""
    return _lower_limit(values), 1 - _lower_limit(1 - values)


def _lower_limit(values: Floats) -> float:
    # The mean under random (Dirichlet) weights, with one unseen task at 0, as a beta of the same two moments.
    padded = np.append(values, 0.0)
    mean, variance = padded.mean(), padded.var() / (len(padded) + 1)
    if mean < EPSILON:
        return 0.0
    size = mean * (1 - mean) / variance - 1
    return float(betaincinv(mean * size, (1 - mean) * size, ALPHA / 2))


def paired_p(differences: Floats) -> float:
    """The exact p, or a larger one where small gains could be undone by a rare task that is lost outright.

    The second is Agresti and Min's, which adds half a task lost and half a task won.
    """
    if np.array_equal(differences, np.rint(differences)):
        return sign_flip_p(differences)
    total = float(differences.sum())
    spread = math.sqrt(np.sum(differences**2) + 1 - total**2 / (len(differences) + 1))
    return max(sign_flip_p(differences), 2 * float(ndtr(-abs(total) / spread)))


def sign_flip_p(differences: Floats) -> float:
    """The two-sided chance of so lopsided a total, if each task's difference were as likely to go the other way."""
    moved = differences[np.abs(differences) > EPSILON]
    if not len(moved):
        return 1.0
    sizes = np.abs(moved)
    if np.ptp(sizes) < EPSILON:
        tail = bdtr(min((moved > 0).sum(), (moved < 0).sum()), len(moved), 0.5)
    elif len(moved) > EXACT_UP_TO:
        tail = ndtr((sizes.min() - abs(moved.sum())) / np.linalg.norm(sizes))
    else:
        # Shares of seeds are whole numbers of one step. Other sizes are rounded, which looks at no sign.
        lattice = math.lcm(*(Fraction(size).limit_denominator(MAX_STEPS).denominator for size in set(sizes)))
        steps = np.maximum(np.rint(sizes * min(lattice, int(MAX_STEPS / sizes.sum()))), 1).astype(int)
        chances = np.zeros(min(steps[moved > 0].sum(), steps[moved < 0].sum()) + 1)
        chances[0] = 1
        for step in steps:
            chances[step:] += chances[:-step]
        tail = chances.sum() / 2.0 ** len(steps)
    return min(1.0, max(2 * float(tail), 1e-300))


def difference_interval(differences: Floats, p: float, alpha: float) -> Interval:
    """An interval for the mean paired difference, which leaves out 0 exactly when `p` is below `alpha`."""
    mean, z = float(differences.mean()), -float(ndtri(alpha / 2))
    if mean < 0:
        low, high = difference_interval(-differences, p, alpha)
        return -high, -low
    padded = np.append(differences, [-1.0, 1.0])  # Bonett and Price: ties alone do not prove equality
    margin = z * padded.std() / math.sqrt(len(padded))
    low, high = float(padded.mean() - margin), float(padded.mean() + margin)
    if (low > 0) != (p < alpha):  # near the boundary the test is the better guide
        low = mean * (1 + z / float(ndtri(p / 2)))
    return max(low, -1.0), min(max(high, mean), 1.0)


def holm(ps: list[float]) -> list[tuple[float, float]]:
    """For each p: its value after Holm's correction, and the level that the procedure held it to."""
    corrected, adjusted, level = {}, 0.0, ALPHA
    for rank, index in enumerate(sorted(range(len(ps)), key=ps.__getitem__)):
        if adjusted < ALPHA:
            level = ALPHA / (len(ps) - rank)
        adjusted = min(1.0, max(adjusted, ps[index] * (len(ps) - rank)))
        corrected[index] = adjusted, level
    return [corrected[index] for index in range(len(ps))]


def tasks_needed(differences: Floats, alpha: float) -> int:
    """About how many tasks like these would show the observed difference, or one of 5 points, four times in five."""
    size = max(abs(float(differences.mean())), SMALLEST_OF_INTEREST)
    square, moved = float(np.mean(differences**2)), float(np.abs(differences).mean())
    if moved < size - EPSILON:
        square = moved = size
    spread = -ndtri(alpha / 2) * math.sqrt(square) + ndtri(POWER) * math.sqrt(max(square - size**2, 0))
    continuity = 2 * square / moved / size
    padding = -ndtri(alpha / 2) / size
    needed = max((spread / size) ** 2 + max(continuity, padding), math.log2(2 / alpha), len(differences) + 1)
    step = 10 ** max(0, int(math.log10(needed)) - 1)
    return math.ceil(needed / step) * step


def all_of_k(hits: Floats, trials: Floats) -> Floats:
    """C(hits, k) / C(trials, k): a row for each k that every task has enough trials for, and a column for each task."""
    drawn = np.arange(int(trials.min()))[:, None]
    return np.cumprod(np.maximum(hits - drawn, 0) / (trials - drawn), axis=0).astype(float)
