import random
from pathlib import Path

import pytest

from benchmarks.provider import plan
from maseval_hydra.errors import InputError
from maseval_hydra.evaluators import build_evaluator
from maseval_hydra.evaluators.grading import evaluate_all
from maseval_hydra.numerals import numbers_in, parse_number
from maseval_hydra.records import Span, TrialRecord, Usage
from maseval_hydra.tasks.task import Task
from tests.conftest import planned, trials, write_tasks

SPANS = [
    Span("model", "m", "a", None, 0, usage=Usage(model_calls=2, input_tokens=90, output_tokens=10, cost_usd=0.5)),
    Span("tool", "search", "a", None, 0),
    Span("tool", "send", "a", None, 0, error="invalid arguments for send: to: Field required"),
]


def graded(answer, status="ok", prompt="Share 126 among 3.", **spec):
    record = TrialRecord("id", "t", prompt, status, answer, None, 0, 0, 2.0, SPANS)
    return evaluate_all(Task(id="t", prompt=prompt, evaluators=[spec]), record, None)[0]


@pytest.mark.parametrize(
    ("kind", "field", "passing", "failing"),
    [
        ("contains", "value", "Paris", "paris"),
        ("contains", "value", 42, 43),
        ("not_contains", "value", "paris", "Paris"),
        ("contains_all", "values", ["Paris", 42], ["Paris", "Rome"]),
        ("contains_any", "value", ["Rome", "Paris"], ["Rome", "Oslo"]),
        ("matches", "pattern", r"\d\d", r"^\d"),
        ("regex", "value", "(?i)PARIS", "PARIS"),
        ("min_length", "value", 9, 10),
        ("max_length", "value", 9, 8),
        ("tool_called", "value", "search", "send"),
        ("tool_not_called", "value", "erase", "send"),
        ("max_turns", "value", 2, 1),
        ("max_tokens", "value", 100, 99),
        ("max_cost", "value", 0.5, 0.49),
        ("max_time", "value", 2, 1.9),
        ("exact", "value", "paris,  42", "Paris"),
        ("f1", "value", "42 the Paris", "Rome"),
        ("no_error", "value", True, None),
    ],
)
def test_each_assertion(kind, field, passing, failing):
    assert graded("Paris, 42", type=kind, **{field: passing}).passed is True
    assert failing is None or graded("Paris, 42", type=kind, **{field: failing}).passed is False
    assert graded(" \n", type=kind, **{field: passing}).score == 0
    assert graded(None, "agent_error", type=kind, **{field: passing}).score == 0


@pytest.mark.parametrize(
    ("answer", "value", "passed"),
    [
        ("It comes to $1,234.50.", 1234.5, True),
        ("1234.5", "1,234.50", True),
        ("12 dollars", "$12", True),
        ("About 12%", 0.12, True),
        ("12", "12%", True),
        ("A loss of -$5", -5, True),
        ("A loss of -$5", 5, False),
        ("Each of the 3 pays 42, which makes 126.", 42, True),
        ("**Answer:** 42 euros, in 2 notes", 42, True),
        ("First 42.\nAnswer: 6 * 7 + 1 = 43", 42, False),
        ("6 / 2 = 3", 3, True),
        ("So \\boxed{42}", 42, True),
        (r"\boxed{\$1{,}200}", 1200, True),
        (r"\boxed{\frac{1}{2}}", 0.5, True),
        (r"\boxed{\frac{1}{2}}", 1, False),
        ("Answer: 42 (with x = 7)", 42, True),
        ("Answer: (6 * 7) = 42", 42, True),
        ("Answer: 42\nThis answer is based on 5 files.", 42, True),
        ("Perhaps 42.\nAnswer: unknown", 42, False),
        ("It is 42. I hope the answer is clear.", 42, True),
        ("It is 142", 42, False),
        ("Room H42", 42, False),
        ("41 or 42", 42, False),
        ("Answer: 42, 43, 44", 42, False),
        ("40\n41\n42", 42, False),
        ("1/2", 2, False),
        ("No idea", 0, False),
    ],
)
def test_numeric_answers(answer, value, passed):
    assert graded(answer, type="numeric", value=value).passed is passed


@pytest.mark.parametrize(
    ("answer", "value"),
    [
        (r"So $\boxed{Paris}$.", "Paris"),
        (r"\boxed{\text{Paris}}", "Paris"),
        (r"Answer: \frac{1}{2}", r"\frac{1}{2}"),
        ("Answer: Paris\n\nI hope that this answer is useful.", "Paris"),
    ],
)
def test_exact_reads_only_what_is_stated(answer, value):
    assert graded(answer, type="exact", value=value).passed


def test_tolerance():
    assert graded("9.66", type="numeric", value=9.63, tolerance=0.05).passed
    assert graded("101", type="numeric", value=100, relative_tolerance=0.01).passed
    assert not graded("101.1", type="numeric", value=100, relative_tolerance=0.01).passed


def test_numbers_read_back_however_they_are_written():
    rng = random.Random(0)
    for _ in range(2000):
        value = round(rng.uniform(-1, 1) * 10 ** rng.randint(0, 12), 2)
        text = rng.choice(["{:.2f}", "{:,.2f}", "${:,.2f}", "{:.2f}%", "{:.16e}"]).format(value)
        assert parse_number(text).value == value
        assert [n.value for n in numbers_in(f"So ({text}), it is **{text}**.")] == [value] * 2
        numbers_in("".join(rng.choices("0123456789,./-$%eE ", k=40)))


def test_f1_is_a_share():
    found = graded("the red fox ran", type="f1", value="a red fox", threshold=0.8)
    assert (found.score, found.passed) == (pytest.approx(0.8), True)


def test_a_pattern_that_backtracks_for_ever_is_stopped():
    found = graded("a" * 60 + "!", type="matches", pattern="(a|aa)+$")
    assert (found.score, "was stopped" in found.reason) == (None, True)


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ({"type": "contain", "value": "a"}, "did you mean 'contains'"),
        ({"type": "contains"}, "value: Field required"),
        ({"type": "contains", "value": ""}, "at least 1 character"),
        ({"type": "contains", "vaule": "a"}, "did you mean 'value'"),
        ({"type": "matches", "pattern": "(a"}, "is broken"),
        ({"type": "numeric", "value": "many"}, "is not a number"),
        ({"type": "contains", "value": "a", "points": -1}, "points must be 0 or more"),
        ({"_target_": "pathlib.Path"}, "subclass of maseval_hydra.Evaluator"),
    ],
)
def test_a_broken_evaluator_is_refused(spec, message):
    with pytest.raises(InputError, match=message):
        build_evaluator(spec)


def test_points_and_the_users_own_evaluator(provider):
    Path("mine.py").write_text(
        "from dataclasses import dataclass\n"
        "from maseval_hydra import Evaluation, Evaluator\n"
        "@dataclass(frozen=True)\n"
        "class Share(Evaluator):\n"
        "    of: int\n"
        "    def evaluate(self, trial): return Evaluation(1 / self.of, 'a share')\n"
    )
    right = {"type": "contains", "value": "42", "points": 3}
    rubrics = [
        [right, {"_target_": "mine.Share", "of": of, "points": points}]
        for of, points in ((2, 1), (2, 0), (0, 1), (0, 0))
    ]
    records = trials(
        write_tasks(*({"prompt": plan({"say": "42"}), "evaluators": r} for r in rubrics)), *provider.overrides
    )
    assert [(r.status, r.passed, r.score) for r in records] == [
        ("ok", False, 3.5 / 4),
        ("ok", True, 1),
        ("grader_error", None, None),
        ("ok", True, 1),
    ]


def test_a_tool_that_nobody_offers_is_named_at_the_start():
    tasks = write_tasks({"prompt": "Go", "evaluators": [{"type": "tool_called", "value": "WebSearch"}]})
    assert any("Task t0" in notice and "WebSearch" in notice for notice in planned(tasks, "model=reference").notices)
