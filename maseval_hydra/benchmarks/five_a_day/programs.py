"""The code task: one of the problems, with examples and hidden cases of its own."""

import inspect
import re
from collections.abc import Callable
from functools import cache
from typing import Any

from maseval_hydra.benchmarks.five_a_day import problems
from maseval_hydra.benchmarks.five_a_day.dice import Dice
from maseval_hydra.tasks.everyday import CODE_QUALITY, Row, call

PROBLEMS = [member for member in vars(problems).values() if inspect.isfunction(member)]
EXAMPLES, HIDDEN = 2, 12


def _numbers(low: int, high: int) -> Callable[[Dice, int], list[int]]:
    return lambda dice, size: [dice.roll(low, high) for _ in range(size)]


def _word(dice: Dice, size: int) -> str:
    return "".join(dice.pick("abcd") for _ in range(size))


LONG, SHORT = "i * i * 37 % 1009 {} for i in range(10_000)", "i * i * 37 % 1009 + 1 for i in range(150)"
INPUTS: dict[str, tuple[Callable[[Dice, int], Any], str, str]] = {
    # By an argument's name: how to draw a small one, the source of a large one, and what the agent is told.
    "values": (_numbers(1, 30), f"[{LONG.format('+ 1')}]", "1 to 10,000 positive integers"),
    "changes": (_numbers(-20, 20), f"[{LONG.format('- 504')}]", "1 to 10,000 integers"),
    "items": (_numbers(1, 20), f"[{SHORT}]", "1 to 150 positive integers"),
    "coins": (lambda dice, size: dice.shuffled(range(2, 10))[: 1 + size % 4], "[7, 11, 23, 40, 59]", "1 to 5 values"),
    "amount": (lambda dice, size: dice.roll(size, 4 * size), "3001", "1 to 4,000"),
    "text": (_word, "''.join('abcd'[i * i % 101 % 4] for i in range(120))", "1 to 120 letters"),
    "other": (lambda dice, size: _word(dice, dice.roll(1, 9)), "'cabdbca' * 17", "1 to 120 letters"),
    "grid": (
        lambda dice, size: [_numbers(1, 9)(dice, size) for _ in range(dice.roll(1, 4))],
        "[[(i * i + 7 * j * j + i * j) % 9 + 1 for j in range(80)] for i in range(80)]",
        "up to 80 by 80",
    ),
}


def code(dice: Dice, number: int) -> Row:
    solve = PROBLEMS[number % len(PROBLEMS)]
    name, arguments = solve.__name__, list(inspect.signature(solve).parameters)
    cases: dict[str, Row] = {}
    while len(cases) < EXAMPLES + HIDDEN:
        size = 4 if len(cases) < EXAMPLES else len(cases) - EXAMPLES + 1
        args = [INPUTS[argument][0](dice, size) for argument in arguments]
        cases[repr(args)] = {"args": args, "expected": solve(*args)}
    drawn, (source, large) = list(cases.values()), _solved(solve)
    sizes = "; ".join(f"`{argument}` is {INPUTS[argument][2]}" for argument in arguments)
    return {
        "prompt": f"Write a Python function `{name}({', '.join(arguments)})` that returns "
        f"{' '.join(str(solve.__doc__).split())}. It must be fast: {sizes}. Test it, then answer with the function "
        "in a code block.",
        "tools": ["python_executor"],
        "environment": {"python_executor": {"function": name, "examples": drawn[:EXAMPLES]}},
        "evaluators": [
            {"type": "unit_test", "function": name, "cases": drawn[EXAMPLES:]},
            {"type": "algorithmic_complexity", "function": name, "cases": [large]},
            CODE_QUALITY,
        ],
        "solution": [call("python_executor_test", code=source), {"answer": f"```python\n{source}```"}],
        "tags": {"family": name},
    }


@cache
def _solved(solve: Callable[..., int]) -> tuple[str, Row]:
    """The function's source without its docstring, and its large case."""
    args = f"[{', '.join(INPUTS[argument][1] for argument in inspect.signature(solve).parameters)}]"
    source = re.sub(r' *""".*?"""\n', "", inspect.getsource(solve), flags=re.DOTALL)
    return source, {"args": args, "expected": solve(*eval(args))}
