"""Each coding problem's hidden cases, against a search that follows the problem's words."""

from functools import cache
from itertools import combinations, pairwise, product

import pytest

from maseval_hydra.benchmarks.five_a_day import load


def subsequences(items):
    return [chosen for size in range(len(items) + 1) for chosen in combinations(items, size)]


def best(values, allowed, pick=max):
    return pick(sum(values[i] for i in places) for places in subsequences(range(len(values))) if allowed(places))


def steps(items):
    return [b - a for a, b in pairwise(items)]


def trades(prices, allowed):
    days = [d for d in subsequences(range(len(prices))) if len(d) % 2 == 0 and allowed(d)]
    return max(sum(prices[i] for i in d[1::2]) - sum(prices[i] for i in d[::2]) for d in days)


def stretches(items):
    return [items[i:j] for i, j in combinations(range(len(items) + 1), 2)]


def rises(items):
    return [chosen for chosen in subsequences(items) if all(step > 0 for step in steps(chosen))]


def payments(coins, amount):
    counts = product(*(range(amount // coin + 1) for coin in coins))
    return [used for used in counts if sum(n * coin for n, coin in zip(used, coins, strict=True)) == amount]


@cache
def ordered(coins, amount):
    return sum(ordered(coins, amount - coin) for coin in coins) if amount > 0 else int(amount == 0)


def margin(items):
    return max(items[0] - margin(items[1:]), items[-1] - margin(items[:-1])) if items else 0


@cache
def edits(a, b):
    return (
        min(edits(a[1:], b) + 1, edits(a, b[1:]) + 1, edits(a[1:], b[1:]) + (a[0] != b[0])) if a and b else len(a + b)
    )


def path(grid):
    ways = [rest for rest in (grid[1:], [row[1:] for row in grid]) if rest and rest[0]]
    return grid[0][0] + min(map(path, ways), default=0)


SEARCHES = {
    "cheapest_crossing": lambda v: best(v, lambda p: max(steps([-1, *p, len(v)])) <= 2, min),
    "ring_harvest": lambda v: best(v, lambda p: len(p) < 2 or 1 not in steps([*p, p[0] + len(v)])),
    "best_shifts": lambda v: best(v, lambda p: (1, 1) not in pairwise(steps(p))),
    "trade_and_rest": lambda v: trades(v, lambda days: 1 not in steps(days)[1::2]),
    "two_trades": lambda v: trades(v, lambda days: len(days) <= 4),
    "longest_zigzag": lambda v: max(
        len(s) for s in subsequences(v) if all(steps(s)) and all(a * b < 0 for a, b in pairwise(steps(s)))
    ),
    "best_multiple_of_three": lambda v: max(sum(s) for s in subsequences(v) if sum(s) % 3 == 0),
    "best_stretch": lambda v: max(map(sum, stretches(v))),
    "best_stretch_but_one": lambda v: max(sum(s) - (min(0, *s) if len(s) > 1 else 0) for s in stretches(v)),
    "best_alternating_sum": lambda v: max(sum(s[::2]) - sum(s[1::2]) for s in subsequences(v)),
    "longest_rise": lambda v: max(map(len, rises(v))),
    "heaviest_rise": lambda v: max(map(sum, rises(v))),
    "winning_margin": margin,
    "fewest_coins": lambda coins, amount: min(map(sum, payments(coins, amount)), default=-1),
    "ways_to_pay": lambda coins, amount: len(payments(coins, amount)),
    "ways_in_order": lambda coins, amount: ordered(tuple(coins), amount) % 1000003,
    "edit_distance": edits,
    "longest_shared": lambda a, b: max(map(len, set(subsequences(a)) & set(subsequences(b)))),
    "count_subsequences": lambda text: len(set(subsequences(text))) - 1,
    "cheapest_path": path,
}
TASKS = [task for task in load("full") if task["tags"]["kind"] == "code"]


@pytest.mark.parametrize("name", SEARCHES)
def test_expected_values_are_what_the_words_ask_for(name):
    cases = [case for task in TASKS if task["tags"]["family"] == name for case in task["evaluators"][0]["cases"]]
    assert len(cases) == 60
    assert [case["expected"] for case in cases] == [SEARCHES[name](*case["args"]) for case in cases]
