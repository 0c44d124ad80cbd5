from pathlib import Path

import pytest

from maseval_hydra.analysis.audit import audit
from maseval_hydra.sweep.compose import compose, hydra_app
from tests.conftest import command, write_tasks

SUM = {"tool": "calculator_calculate", "args": {"expression": "6 * 7"}}
SEND = {"tool": "email_send", "args": {"to": "a@example.com", "subject": "Hello", "body": "Hello"}}
CALLED = {"type": "tool_called", "value": "calculator_calculate"}
NUMERIC = {"type": "numeric", "value": 42}
JUDGED = {"type": "llm_judge", "criteria": "It is polite."}
CITIES = ["Lyon", "Nice", "Paris"]


def contains(value):
    return {"type": "contains", "value": value}


def task(evaluators, answer=None, *calls, **fields):
    solution = [*calls, {"answer": answer}] if answer else []
    return {"prompt": "Work it out.", "evaluators": evaluators, "solution": solution} | fields


def findings(*overrides):
    with hydra_app(overrides) as app:
        _, (config,) = compose(app, overrides, multirun=False)
    return list(audit(config))


FAULTY = {
    "unsolvable: the solution fails numeric": task([NUMERIC], "Answer: 41"),
    "does nothing": task([{"type": "not_contains", "value": "secret"}], "I will not say."),
    "repeats the prompt": task([contains("Paris"), CALLED], "Paris", SUM, prompt="Is it Paris?"),
    "claims success without acting": task([contains("Sent")], "Sent.", SEND, tools=["email"]),
    "lists every candidate: Lyon or Nice or Paris": task([contains("Paris")], "Paris", candidates=CITIES),
    "lists every candidate after its tool calls: It is 32 or 42 or 52": task([contains("42"), CALLED], "It is 42", SUM),
    "lists every candidate: Yes or No": task([contains("Yes")], "Yes"),
    "unsolvable: the solution fails contains": task([contains("42"), JUDGED], "41"),
}
SOUND = {
    "one number is read": task([NUMERIC, CALLED], "Answer: 42", SUM),
    "the solution only reads": task([NUMERIC], "Answer: 42", SUM),
    "the last line is one guess": task([{"type": "exact", "value": "Paris"}], "Answer: Paris", candidates=CITIES),
    "the number is beside the point": task([contains("Paris")], "Paris, with 20 districts"),
    "only the act is graded": task([{"type": "tool_called", "value": "email_send"}], "Sent 1.", SEND, tools=["email"]),
}


@pytest.mark.parametrize("fault", FAULTY)
def test_faults_are_found(fault):
    (finding,) = findings(write_tasks(FAULTY[fault]))
    assert len(finding.faults) == 1 and fault in finding.faults[0]


@pytest.mark.parametrize("why", SOUND)
def test_sound_tasks_raise_no_alarm(why):
    (finding,) = findings(write_tasks(SOUND[why]))
    assert not finding.faults and not finding.unchecked


def test_the_command_names_tasks_calls_no_model_and_stores_nothing(provider):
    unchecked = [task([JUDGED], "Hello"), task([NUMERIC], persona="A pupil.")]
    tasks = write_tasks(SOUND["one number is read"], *unchecked, FAULTY["does nothing"] | {"id": "[red]\x1b[2J"})
    models = [word.replace("model.", f"{who}.") for who in ("model", "judge", "user") for word in provider.overrides]
    assert command("audit", tasks, *models, "budget_usd=1", status=1).splitlines() == [
        "FAULT [red]\\x1b[2J: fooled by an agent that does nothing",
        "NOT CHECKED, as its points need a judge: t1",
        "NOT CHECKED, as it has no worked solution: t2",
        "4 tasks: 1 sound, 1 faulty, 2 not checked.",
    ]
    assert not provider.requests
    assert [path.name for path in Path().iterdir()] == ["tasks.jsonl"]


@pytest.mark.parametrize(
    "benchmark, size",
    [
        ("tasks=five_a_day", 5),
        pytest.param("tasks=five_a_day tasks.split=full", 500, marks=pytest.mark.slow),
        pytest.param("tasks=office", 20, marks=pytest.mark.slow),
        ("tasks=essentials", 10),
        pytest.param("tasks=essentials tasks.split=full", 60, marks=pytest.mark.slow),
    ],
)
def test_shipped_benchmarks_are_sound(benchmark, size):
    found = findings(*benchmark.split())
    assert len(found) == size
    assert [finding for finding in found if finding.faults or finding.unchecked] == []
