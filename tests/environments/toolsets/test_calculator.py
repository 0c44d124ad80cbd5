import random
from decimal import Decimal

import pytest

from maseval_hydra.environments.toolsets.calculator import Calculator
from maseval_hydra.errors import ToolError

calculate = Calculator().calculate


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("0.1 + 0.2", "0.3"),
        (" 180 * 237.50\n/ 3", "14250"),
        ("1 / 3 * 3 - 1", "0"),
        ("2 / 3", "0.666666666666667"),
        ("2 * 3 ^ 2", "18"),
        ("2 ** 100", str(2**100)),
        ("10 ** 20 + 0.25", "100000000000000000000.25"),
        ("-7 // 2 + 7 % 4", "-1"),
        ("1e-7", "0.0000001"),
        ("round(2.5) + round(-2.675, 2)", "0.32"),
        ("sqrt(2) * sqrt(2)", "2"),
        ("max(abs(-3), floor(2.9), ceil(0.1), min(1, 9))", "3"),
        ("round(1000 * (1 + 0.05 / 365) ** 3650, 2)", "1648.66"),
        ("1 ** 10 ** 100", "1"),
    ],
)
def test_results(expression, result):
    assert calculate(expression) == result


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("1 / 0", "zero"),
        ("9 ** 9 ** 9 ** 9", "too large"),
        ("round(1, 10 ** 9)", "too large"),
        ("1e999", "too large"),
        ("*".join(["9 ** 900"] * 100), "too large"),
        ("sqrt(-1)", "negative"),
        ("-" * 1990 + "1", "nested"),
        ("1" * 2001, "longer"),
        *[
            (text, "not arithmetic")
            for text in ["", "1,234 + 1", "$5", "x", "True", "'a' * 9", "1j", "abs()", "print(1)", "(1).real", "1\0"]
        ],
    ],
    ids=lambda text: text[:20],
)
def test_refusals(expression, message):
    with pytest.raises(ToolError, match=message):
        calculate(expression)


def test_sums_of_money_are_exact():
    rng = random.Random(0)
    for _ in range(300):
        a, b, c = (Decimal(rng.randrange(-(10**6), 10**6)) / 100 for _ in range(3))
        assert Decimal(calculate(f"{a} * {b} - {c}")) == a * b - c
