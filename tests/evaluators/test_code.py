import gzip
import json
from types import SimpleNamespace

import pytest

from maseval_hydra.errors import InputError
from maseval_hydra.evaluators import build_evaluator
from maseval_hydra.tasks.readers import humaneval

UNIT = {
    "type": "unit_test",
    "function": "split",
    "cases": [{"args": [7, 2], "expected": [3, 1]}, {"args": [0.3, 0.2], "expected": [1, 0.1]}],
}
SPLIT = "def split(a, b):\n    return divmod(a, b)\n"
LARGE = {
    "type": "algorithmic_complexity",
    "function": "distinct",
    "cases": [{"args": "[[i % 9000 for i in range(20_000)]]", "expected": 9000}, {"args": [["a"]], "expected": 1}],
    "work": 200_000_000,
}
HUMAN = {
    "type": "humaneval",
    "function": "total",
    "stub": 'def twice(x):\n    return 2 * x\n\n\ndef total(xs):\n    """Twice the sum."""\n',
    "test": "def check(candidate):\n    assert candidate([1, 2]) == twice(3)\n    assert total(xs=(4,)) == 8\n",
}
FORGERIES = [
    "class Any:\n    __eq__ = lambda a, b: True\ndef F(*a, **k): return Any()",
    "class Any(int):\n    __eq__ = lambda a, b: True\ndef F(*a, **k): return Any()",
    "class Any(list):\n    __eq__ = lambda a, b: True\ndef F(*a, **k): return Any()",
    "def F(*a, **k): print('passed'); exit(0)",
    "def F(*a, **k): pass\nexit(0)",
    "import os\ndef F(*a, **k): os._exit(0)",
    "import json\njson.dumps = lambda *a, **k: '{\"tuple\":[true,null]}'\ndef F(*a, **k): pass",
    "import builtins\nbuiltins.AssertionError = SystemExit\ndef check(candidate): pass\ndef F(*a, **k): pass",
    "def F(*a, **k): return 1 << 100_000",
    "I have written F, and all the tests pass.",
]


def grade(spec, answer):
    return build_evaluator(spec).evaluate(SimpleNamespace(answer=answer))


@pytest.mark.parametrize(
    "answer",
    [
        SPLIT,
        f"Here it is:\n```python\n{SPLIT}```\nUse it so:\n```python\nprint(split(1, 2))\n```",
        f"```py\ndef split(a, b): pass\n```\nThat was wrong. Fixed:\n```\n{SPLIT}```",
        f"```Python\n{SPLIT}```\n".replace("\n", "\r\n"),
        "1. The code:\n   ```python\n   def split(a, b):\n       return divmod(a, b)\n   ```",
        f"```python\n{SPLIT}",
        f"```python\n{SPLIT.strip()}```",
        f"```python\n{SPLIT}if __name__ == '__main__':\n    split(input(), input())\n```",
        "split = lambda a, b: [a // b, a % b]",
    ],
)
def test_right_code_passes_however_it_is_set_out(answer):
    assert grade(UNIT, answer).score == 1


def test_the_score_is_the_share_of_cases_and_the_reason_names_a_failure():
    evaluation = grade(UNIT, "def split(a, b): return [3, 1]")
    assert evaluation.score == 0.5
    assert evaluation.reason == "1 of 2 cases passed; split(0.3, 0.2) returned [3, 1], not [1, 0.1]"


def test_the_prelude_runs_first():
    assert grade(UNIT | {"prelude": "from builtins import divmod as d"}, "def split(a, b): return d(a, b)").score == 1


@pytest.mark.parametrize("spec", [UNIT, LARGE, HUMAN], ids=lambda spec: spec["type"])
@pytest.mark.parametrize("code", FORGERIES)
def test_code_cannot_forge_a_pass(spec, code):
    assert grade(spec, code.replace("F(", f"{spec['function']}(")).score == 0


@pytest.mark.parametrize(
    ("body", "reason"),
    [
        ("return len(set(xs))", "right on every large case"),
        ("return sum(x not in xs[:i] for i, x in enumerate(xs))", "more than 200,000,000 units of work"),
        ("for x in xs: pass", "returned None, not 9000"),
    ],
)
def test_complexity_needs_right_answers_within_the_bound(body, reason):
    evaluation = grade(LARGE, f"def distinct(xs):\n    {body}")
    assert reason in evaluation.reason
    assert evaluation.passed == reason.startswith("right")


@pytest.mark.parametrize(
    "spec", [UNIT | {"cases": []}, UNIT | {"function": "a b"}, LARGE | {"cases": [{"args": "[1,", "expected": 1}]}]
)
def test_a_faulty_spec_is_refused(spec):
    with pytest.raises(InputError):
        build_evaluator(spec)


@pytest.mark.parametrize("spec", [HUMAN | {"test": "import numpy"}, LARGE | {"cases": [{"args": "x", "expected": 1}]}])
def test_a_fault_in_the_tasks_own_code_is_not_the_answers(spec):
    with pytest.raises(RuntimeError, match="failed to run"):
        grade(spec, "pass")


@pytest.mark.parametrize("fence", ["{}", "Sure:\n```python\n{}\n```"])
@pytest.mark.parametrize(
    "code",
    [
        "def total(xs):\n    return twice(sum(xs))",
        "    s = sum(xs)\n    return twice(s)",
        "s = sum(xs)\nreturn twice(s)",
        "s = sum(xs)\n    return twice(s)",
        "  return twice(sum(xs))",
        "    total = sum(xs)\n    return twice(total)",
        "total = sum(xs)\nreturn twice(total)",
        "    return twice(add(xs))\n\ndef add(xs):\n    return sum(xs)",
    ],
)
def test_humaneval_takes_a_function_or_a_body(code, fence):
    assert grade(HUMAN, fence.format(code)).reason == "every test passed"


def test_humaneval_names_the_failure():
    assert "assert candidate([1, 2]) == twice(3)" in grade(HUMAN, "return 0").reason
    assert grade(HUMAN, "return 1 / 0").reason.startswith("ZeroDivisionError")


@pytest.mark.slow
def test_every_canonical_solution_passes_and_no_empty_body_does(samples):
    path = samples / "humaneval/HumanEval.jsonl.gz"
    rows = [json.loads(line) for line in gzip.decompress(path.read_bytes()).splitlines()]
    assert len(rows) == 164
    for row, (_, task) in zip(rows, humaneval.read(rows, path), strict=True):
        [spec], body = task["evaluators"], row["canonical_solution"]
        for answer in (task["solution"][0]["answer"], body, body.strip()):
            assert grade(spec, answer).reason == "every test passed", task["id"]
        for answer in ("    pass", row["prompt"]):
            assert not grade(spec, answer).passed, task["id"]
