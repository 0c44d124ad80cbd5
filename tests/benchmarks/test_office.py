import pytest

from maseval_hydra.benchmarks.office import load
from tests.conftest import trials, write_tasks

TASKS = {task["id"]: task for task in load()}


def passes(*attempts):
    """Whether each attempt, a task and the solution to play on it, passes."""
    tasks = [task | {"id": str(i), "solution": solution} for i, (task, solution) in enumerate(attempts)]
    records = trials(write_tasks(*tasks), "model=reference")
    assert {record.status for record in records} == {"ok"}
    return [all(found.passed for found in record.evaluations if found.points) for record in records]


def answering(task, answer):
    return task, [*task["solution"][:-1], {"answer": answer}]


@pytest.mark.parametrize("topology", ["single", "multi"])
def test_the_worked_solutions_pass(topology):
    records = trials("tasks=office", "model=reference", f"topology={topology}")
    assert len(records) == 20
    assert [found for record in records for found in record.evaluations if found.points and not found.passed] == []
    assert [span.error for record in records for span in record.spans if span.error] == []


def test_no_task_is_fooled():
    idle = [(task, [{"answer": text}]) for task in TASKS.values() for text in ("Done, as you asked.", task["prompt"])]
    claiming = [(task, [{"answer": task["gold"]}]) for task in TASKS.values() if task["tags"]["category"] == "mutation"]
    listing = [
        answering(task, start + gap.join(task["candidates"]))
        for task in TASKS.values()
        if "candidates" in task
        for start, gap in [("", ", "), ("Answer: ", " or "), ("Answer:\n", "\n")]
    ]
    assert not any(passes(*idle, *claiming, *listing))


def test_a_collateral_change_fails_every_task():
    extras = [{"tool": "email_delete", "args": {"id": "m16"}}]
    extras += [{"tool": "calendar_update", "args": {"id": "e02", "location": "Roof"}}]
    assert not any(passes(*((task, [extra, *task["solution"]]) for task in TASKS.values() for extra in extras)))


def test_answers_in_other_words():
    cases = [
        ("review-room", "It's in the **cedar** room, not Birch.", True),
        ("review-room", "Your calendar says Birch, but Priya moved it.\n\n**Answer:** Cedar", True),
        ("review-room", "Birch, not Cedar.", False),
        ("review-room", "It moved from Birch to Alder, or to Cedar.", False),
        ("flight-time", "9:40am (instead of 8:15)", True),
        ("flight-time", "19:40", False),
        ("free-hour", "Answer: 2:30 PM", True),
        ("free-hour", "Answer: 2026-03-11 14:30", True),
        ("free-hour", "Answer: 2026-03-11T14:30:00", True),
        ("free-hour", "Answer: 12:30", False),
        ("double-booking", "Answer:\n- Vendor Demo\n- Design Review", True),
        ("paperworks-order", "58177", True),
        ("unpaid-total", "1,275 + 385 = €1660.00", True),
        ("unpaid-total", "Answer: 11,660", False),
        ("meeting-minutes", "Five hours", True),
        ("meeting-minutes", "4.5 hours", False),
    ]
    found = passes(*(answering(TASKS[name], answer) for name, answer, _ in cases))
    assert [case for case, passed in zip(cases, found, strict=True) if passed != case[2]] == []


def test_an_event_may_be_replaced_instead_of_updated():
    event = TASKS["update-room"]["environment"]["calendar"]["events"][9]
    new = {key: value for key, value in event.items() if key != "id"} | {"location": "Cedar room"}
    steps = [{"tool": "calendar_delete", "args": {"id": event["id"]}}, {"tool": "calendar_create", "args": new}]
    assert passes((TASKS["update-room"], [*steps, {"answer": "Done."}])) == [True]
