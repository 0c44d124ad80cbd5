import math
from itertools import product

import numpy as np
import pytest
from scipy import stats

from benchmarks import simulation
from maseval_hydra.analysis import statistics


def test_on_passes_and_failures_the_interval_is_clopper_pearson():
    for tasks in (1, 5, 10, 57):
        for passes in range(tasks + 1):
            exact = stats.binomtest(passes, tasks).proportion_ci()
            assert statistics.mean_interval((np.arange(tasks) < passes) * 1.0) == pytest.approx(exact, abs=1e-8)


def test_steady_scores_narrow_the_interval_but_never_to_a_point():
    low, high = statistics.mean_interval(np.full(20, 0.5))
    assert statistics.mean_interval(np.arange(20) % 2 * 1.0)[0] < low < 0.45 and high > 0.55


@pytest.mark.parametrize("seeds", [1, 3, 5, 13, 997])
def test_p_equals_counting_every_assignment_of_signs(seeds):
    rng = np.random.default_rng(seeds)
    for tasks in rng.integers(1, 11, 30):
        differences = rng.integers(-seeds, seeds + 1, tasks) / seeds
        totals = np.array(list(product((-1, 1), repeat=tasks))) @ differences
        counted = np.mean(np.abs(totals) >= abs(differences.sum()) - 1e-9)
        assert statistics.sign_flip_p(differences) == pytest.approx(counted, abs=1e-9)


def test_with_one_seed_p_is_the_exact_sign_test():
    for won, lost, tied in product(range(1, 40, 2), range(0, 30, 3), (0, 7, 500)):
        differences = np.repeat([1.0, -1.0, 0.0], [won, lost, tied])
        assert statistics.paired_p(differences) == pytest.approx(stats.binomtest(won, won + lost).pvalue)


def test_the_large_sample_p_is_close_to_the_exact_one(monkeypatch):
    differences = np.random.default_rng(1).choice([-0.4, -0.2, 0.2, 0.6], 500)
    approximate = statistics.sign_flip_p(differences)
    monkeypatch.setattr(statistics, "EXACT_UP_TO", 500)
    assert approximate == pytest.approx(statistics.sign_flip_p(differences), abs=0.003)


def test_an_interval_holds_its_estimate_and_agrees_with_its_test():
    rng = np.random.default_rng(2)
    for _ in range(2000):
        tasks, seeds, alpha = rng.integers(1, 40), rng.choice([1, 2, 5, 20]), 0.05 / rng.integers(1, 9)
        differences = np.subtract(*rng.binomial(seeds, rng.random((2, 1)), (2, tasks))) / seeds
        p = statistics.paired_p(differences)
        low, high = statistics.difference_interval(differences, p, alpha)
        assert -1 <= low <= differences.mean() <= high <= 1 and low < high
        assert (low > 0 or high < 0) == (p < alpha)


def test_holm():
    adjusted, levels = zip(*statistics.holm([0.04, 0.01, 0.03]), strict=True)
    assert adjusted == pytest.approx([0.06, 0.03, 0.06])
    assert levels == pytest.approx([0.025, 0.05 / 3, 0.025])


@pytest.mark.parametrize(
    "seen", [[1] * 5, [1] * 3 + [0] * 7, [1] * 4 + [-1] * 2 + [0] * 4, [0.4, 0.2, -0.2, 0, 0.6], [0.2] * 4]
)
def test_the_number_of_tasks_asked_for_usually_settles_it(seen):
    rng, seen = np.random.default_rng(3), np.array(seen, dtype=float)
    needed = statistics.tasks_needed(seen, 0.05)

    def power(tasks):
        return np.mean([statistics.paired_p(rng.choice(seen, tasks)) < 0.05 for _ in range(300)])

    assert power(needed) > 0.75 > power(needed // 2)


def test_all_of_k_is_a_ratio_of_binomial_coefficients():
    chances = statistics.all_of_k(np.array([3.0, 0, 6]), np.array([5.0, 5, 6]))
    assert chances == pytest.approx(np.array([[math.comb(3, k) / math.comb(5, k), 0, 1] for k in range(1, 6)]))


@pytest.mark.parametrize(("tasks", "seeds"), simulation.SIZES)
def test_a_short_simulation_shows_coverage_few_false_verdicts_and_power(tasks, seeds):
    result = simulation.simulate(tasks, seeds, runs=100)
    assert simulation.holds(result, runs=100), result
    assert result.power >= {(20, 5): 0.6, (100, 1): 0.8, (100, 5): 0.99}.get((tasks, seeds), 0)
