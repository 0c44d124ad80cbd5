"""Measure coverage, false verdicts and power of `compare` on systems whose true pass rates are known.

    python benchmarks/simulation.py [--runs 2000]

Exits non-zero if coverage is below 93% or false verdicts are above 5%, by more than the simulation's own error.
"""

import argparse
import math
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import expit, ndtri

from maseval_hydra.analysis.compare import compare

SIZES = list(product((5, 20, 100), (1, 5)))
# How easy a task is, in log-odds: one in six is passed over 80% of the time, and one in six under 20%.
EASE = 1.5 * ndtri((np.arange(2000) + 0.5) / 2000)
# What a system makes of a task beyond its ease: equal systems still have different strengths.
QUIRKS = 0.7 * ndtri((np.arange(200) + 0.5) / 200)
SKILL = {"base": 0.0, "equal": 0.0, "stronger": 1.3}


@dataclass(frozen=True)
class Result:
    rate_coverage: float
    rate_width: float
    difference_coverage: float
    difference_width: float
    false_verdicts: float
    false_verdicts_lopsided: float
    power: float


def true_rate(system: str) -> float:
    return float(expit(EASE[:, None] + QUIRKS + SKILL[system]).mean())


def sweep(rng: np.random.Generator, other: str, tasks: int, seeds: int) -> pd.DataFrame:
    chance = expit(rng.choice(EASE, tasks) + rng.choice(QUIRKS, (2, tasks)) + [[SKILL["base"]], [SKILL[other]]])
    return trials(rng, ["base", other], chance, seeds)


def steady_and_erratic(rng: np.random.Generator, tasks: int, seeds: int) -> pd.DataFrame:
    """Both pass 90%: one always fails the same tasks, the other fails at random. A plain sign-flip test is fooled."""
    chance = np.array([rng.random(tasks) < 0.9, np.full(tasks, 0.9)])
    return trials(rng, ["steady", "erratic"], chance, seeds)


def trials(rng: np.random.Generator, names: list[str], chance: np.ndarray, seeds: int) -> pd.DataFrame:
    system, task, seed = np.indices((*chance.shape, seeds)).reshape(3, -1)
    passed = rng.random(len(task)) < chance[system, task]
    return pd.DataFrame({"topology": np.array(names)[system], "task_id": task, "seed": seed, "passed": passed})


def simulate(tasks: int, seeds: int, runs: int) -> Result:
    """Coverage is the worst over the three systems, and over the two differences."""
    rng, truth = np.random.default_rng([tasks, seeds]), {system: true_rate(system) for system in SKILL}
    rates, differences, verdicts = {}, {}, {}
    for other in ("equal", "stronger"):
        results = [compare(sweep(rng, other, tasks, seeds), {"topology": "base"}) for _ in range(runs)]
        for place, system in enumerate(("base", other)):
            rates[system] = np.array([each.conditions[place].interval for each in results]) - truth[system]
        differences[other] = np.array([each.comparisons[0].interval for each in results]) - truth[other] + truth["base"]
        verdicts[other] = np.array([each.comparisons[0].verdict for each in results])
    lopsided = [compare(steady_and_erratic(rng, tasks, seeds)).comparisons[0].verdict for _ in range(runs)]

    def coverage_and_width(errors: dict[str, np.ndarray]) -> tuple[float, float]:
        covered = [np.mean((each[:, 0] <= 1e-9) & (each[:, 1] >= -1e-9)) for each in errors.values()]
        return float(min(covered)), float(np.mean([np.diff(each).mean() for each in errors.values()]))

    return Result(
        *coverage_and_width(rates),
        *coverage_and_width(differences),
        false_verdicts=float(np.mean(verdicts["equal"] != "inconclusive")),
        false_verdicts_lopsided=1 - lopsided.count("inconclusive") / runs,
        power=float(np.mean(verdicts["stronger"] == "better")),
    )


def holds(result: Result, runs: int) -> bool:
    error = 2 * math.sqrt(0.05 * 0.95 / runs)
    covered = min(result.rate_coverage, result.difference_coverage) >= 0.93 - error
    return covered and max(result.false_verdicts, result.false_verdicts_lopsided) <= 0.05 + error


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=2000, help="sweeps for each size and pair of systems")
    runs, failed = parser.parse_args().runs, False
    print(f"True pass rates: {true_rate('base'):.1%} and {true_rate('stronger'):.1%}; {runs} runs of each.\n")
    print("| tasks | seeds | rate covered | width | difference covered | width | false verdicts | lopsided | power |")
    print("| ---: " * 9 + "|")
    for tasks, seeds in SIZES:
        r = simulate(tasks, seeds, runs)
        failed |= not holds(r, runs)
        print(
            f"| {tasks} | {seeds} | {r.rate_coverage:.1%} | {100 * r.rate_width:.0f} | {r.difference_coverage:.1%} "
            f"| {100 * r.difference_width:.0f} | {r.false_verdicts:.1%} "
            f"| {r.false_verdicts_lopsided:.1%} | {r.power:.1%} |"
        )
    return int(failed)


if __name__ == "__main__":
    raise SystemExit(main())
