"""Tests a function in a sandbox. What it should return never enters the sandbox, so code cannot forge a pass."""

import math
import reprlib
from typing import Any

from typing_extensions import TypedDict

from maseval_hydra.environments.sandbox import Result, Sandbox

# Not "__main__", so that a demonstration under `if __name__ == "__main__"` stays out of the tests.
MODULE = "solution"

_brief = reprlib.Repr()
_brief.maxlist = _brief.maxtuple = _brief.maxdict = _brief.maxset = 20
_brief.maxstring, _brief.maxlevel = 200, 3


class Case(TypedDict):
    """A function's positional arguments, and what it should return for them."""

    args: list[Any]
    expected: Any


def define(sandbox: Sandbox, function: str, *programs: str) -> str | None:
    """Run the programs in turn, and say what went wrong unless they define the function."""
    for program in programs:
        if error := sandbox.run(program).error:
            return f"the code does not run: {error}"
    return None if sandbox.call(f"lambda: callable({function})").value else f"the code does not define {function}"


def check(function: str, cases: list[Case], *programs: str) -> tuple[int, list[str]]:
    """Count the cases that pass, and describe the others. A case that stops the sandbox is the last one tried."""
    sandbox = Sandbox(module=MODULE)
    if fault := define(sandbox, function, *programs):
        return 0, [fault]
    passed, faults = 0, []
    for case in cases:
        if fault := mismatch(sandbox.call(function, case["args"]), case["expected"]):
            faults.append(f"{function}({', '.join(map(brief, case['args']))}) {fault}")
        else:
            passed += 1
        if not sandbox.alive:
            break
    return passed, faults


def mismatch(result: Result, expected: object) -> str | None:
    if result.error is not None:
        return f"failed: {result.error}"
    return None if same(result.value, expected) else f"returned {brief(result.value)}, not {brief(expected)}"


def same(value: Any, expected: Any) -> bool:
    """Equality, but for rounding in floats, and with a tuple as good as a list, since task files have no tuples."""
    if isinstance(value, list | tuple) and isinstance(expected, list | tuple):
        return len(value) == len(expected) and all(map(same, value, expected))
    if isinstance(value, dict) and isinstance(expected, dict):
        return value.keys() == expected.keys() and all(same(value[key], expected[key]) for key in expected)
    if isinstance(value, float) and isinstance(expected, float):
        return math.isclose(value, expected, abs_tol=1e-12)
    return value == expected


def brief(value: object) -> str:
    try:
        return _brief.repr(value)
    except ValueError:
        return "a number too long to show"
