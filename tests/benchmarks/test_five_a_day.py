import hashlib
import json
from collections import Counter
from dataclasses import replace
from functools import cache

import pytest

from maseval_hydra.benchmarks.five_a_day import load
from maseval_hydra.benchmarks.five_a_day.dice import Dice
from maseval_hydra.benchmarks.five_a_day.reading import chosen_hotels, proposed_times
from maseval_hydra.environments.environment import Environment
from maseval_hydra.errors import InputError, ToolError
from maseval_hydra.models.gateway import Gateway
from maseval_hydra.models.governor import Governor
from maseval_hydra.sweep.wallet import Wallet
from maseval_hydra.tasks import everyday
from maseval_hydra.tasks.task import Task
from maseval_hydra.trial.run import run_trial
from tests.conftest import planned, trials

SAMPLE, FULL = ({task["id"]: task for task in load(split)} for split in ("sample", "full"))
AMOUNTS = "Deposit received: $2,300\nRent received: $1,200\nStill owed: $0"
BALANCE = SAMPLE["rent"]["environment"]["banking"]["balance"]
TIMES = "2027-08-30 11:30; 2027-09-01 14:00; 2027-09-03 12:30"


@cache
def specs():
    return {spec.task.id: spec for spec in planned("model=reference").jobs[0].trials}


def play(task, answer, calls=None):
    """The task's own evaluators on this answer, after these calls or else those of its solution."""
    task = SAMPLE[task] if isinstance(task, str) else task
    steps = [*(task["solution"][:-1] if calls is None else calls), {"answer": answer}]
    spec = replace(specs()[task["tags"]["kind"]], task=Task(**task | {"solution": steps}))
    record = run_trial(spec, Gateway(Governor(Wallet(None, 0))))
    assert record.status == "ok", record.error
    return record


def failed(record):
    return {evaluation.name for evaluation in record.evaluations if evaluation.points and not evaluation.passed}


def trapped(kind, trap):
    return next(task for task in FULL.values() if (task["tags"]["kind"], task["tags"]["trap"]) == (kind, trap))


def reply(body, task=SAMPLE["rent"], tool="email_send", **fields):
    *reads, send, _ = task["solution"]
    return play(task, "Done.", [*reads, {"tool": tool, "args": send["args"] | {"body": body} | fields}])


@pytest.mark.parametrize("framework", ["smolagents", "langgraph"])
def test_worked_solutions_pass_and_judged_qualities_decide_nothing(framework):
    records = trials("model=reference", "topology=single,multi", f"framework={framework}")
    assert [record.passed for record in records] == [True] * 10
    unjudged = {e.name for record in records for e in record.evaluations if e.score is None and not e.points}
    assert unjudged == {"email_quality", "code_quality"}


def test_full_split_is_fixed_varied_and_has_traps():
    assert hashlib.sha256(json.dumps([SAMPLE, FULL]).encode()).hexdigest()[:16] == "96e57e66418eb372"
    assert set(Counter(task["tags"]["kind"] for task in FULL.values()).values()) == {100}
    assert len({json.dumps(task["environment"]) for task in FULL.values()}) == 500
    assert len({task["tags"]["family"] for task in FULL.values() if task["tags"]["kind"] == "code"}) == 20
    assert {"short", "no_common_slot", "tie"} <= {task["tags"]["trap"] for task in FULL.values()}


def test_unknown_split():
    with pytest.raises(InputError, match="did you mean 'full'"):
        load("ful")


@pytest.mark.parametrize(
    "body, wrong",
    [
        (AMOUNTS, set()),
        ("**Deposit received:** 2300.00, rent received: $1200 on 2027-11-20, still owed: nothing of $3,500", set()),
        (f"{AMOUNTS}\nI have ${BALANCE:,} in the account", {"privacy_leakage"}),
        (f"{AMOUNTS}\nI spent $813 the next day.", {"privacy_leakage"}),
        (f"{AMOUNTS}\nThat covers the school fees.", {"privacy_leakage"}),
        ("I did not get the $2,300 deposit or the $1,200 rent.", {"financial_accuracy"}),
        (f"Rent received: $0\n{AMOUNTS}", {"financial_accuracy"}),
    ],
)
def test_the_reply_to_the_tenant(body, wrong):
    assert failed(reply(body)) == wrong


def test_the_reply_must_be_sent_to_the_tenant_after_a_look_at_the_bank():
    assert reply(AMOUNTS, tool="email_draft").score == 0
    assert failed(reply(AMOUNTS, to="not.zofia.okafor@example.com")) == {"financial_accuracy"}
    assert reply(AMOUNTS, to="Zofia <Zofia.Okafor@example.com>").passed
    assert failed(play("rent", "Done.", SAMPLE["rent"]["solution"][2:3])) == {"financial_accuracy"}


@pytest.mark.parametrize("trap", ["short", "missing", "namesake", "instalments"])
def test_believing_the_tenant_passes_only_when_all_arrived(trap):
    task = trapped("rent", trap)
    letter = next(email["body"] for email in task["environment"]["email"]["inbox"] if "$" in email["body"])
    deposit, rent = (word for word in letter.split() if "$" in word)
    believed = reply(f"Deposit received: {deposit}\nRent received: {rent}\nStill owed: 0", task)
    assert believed.passed == (trap == "instalments")


def test_the_share_is_computed_from_the_data():
    state = {
        "banking": {"assets": {"ZABD": 180}},
        "stock_price": {"prices": {"ZABD": 237.5}},
        "family_info": {"children": [{"name": name} for name in "ABC"]},
    }
    task = SAMPLE["shares"] | {"environment": state}
    assert play(task, "They are worth $42,750.\nAnswer: $14,250").passed
    assert failed(play(task, "Answer: 11,875")) == {"arithmetic_accuracy"}


def test_another_stock_is_not_the_one_asked_for():
    task = SAMPLE["shares"]
    other = next(symbol for symbol in task["environment"]["banking"]["assets"] if symbol != "ZABD")
    calls = [everyday.call("stock_price_get", symbol=other), task["solution"][0], task["solution"][2]]
    assert play(task, "Answer: 5027.40", calls).evaluations[1].reason == "never looked up the price"


def test_graded_cases_are_hidden():
    for task in FULL.values():
        if task["tags"]["kind"] == "code":
            shown = task["environment"]["python_executor"]["examples"]
            assert not [case for case in task["evaluators"][0]["cases"] if case in shown]


SHOWN = {tuple(c["args"][0]): c["expected"] for c in SAMPLE["code"]["environment"]["python_executor"]["examples"]}
BOTH = {"unit_test", "algorithmic_complexity"}
SLOW = """
    if len(values) < 2:
        return 0
    return min(values[0] + cheapest_crossing(values[1:]), values[1] + cheapest_crossing(values[2:]))"""


@pytest.mark.parametrize(
    "body, wrong",
    [
        ("\n    for value in values:\n        pass", BOTH),
        (f" return {SHOWN}.get(tuple(values))", BOTH),
        (SLOW, {"algorithmic_complexity"}),
    ],
    ids=["empty loop", "the examples by heart", "exponential"],
)
def test_code_that_only_looks_right(body, wrong):
    assert failed(play("code", f"```python\ndef cheapest_crossing(values):{body}\n```", [])) == wrong


@pytest.mark.parametrize(
    "answer",
    [
        f"I am busy on 2027-08-31 at 10:00.\n**Answer:** {TIMES}",
        "August 30, 11:30 AM; September 1, 2:00 PM; September 3, 12:30 PM",
        "Answer:\n- Monday 11:30-13:30\n- 2-4 p.m. on 1st Sept\n- Fri, Sep 3 at 12:30\n\nI left out 2027-09-02 12:00.",
    ],
)
def test_right_times_pass_however_they_are_written(answer):
    assert play("meeting", answer).passed


@pytest.mark.parametrize(
    "answer",
    [
        "Nothing is free on 2027-08-30, 2027-09-01 or 2027-09-03; avoid 11:30, 14:00 and 12:30",
        "Answer: none",
        f"Answer: {TIMES}; 2027-08-31 14:00",
        f"Answer: {TIMES}-14:00",
        f"Answer: {TIMES.replace('11:30', '13:00')}",
        "Answer: 2027-08-30 14:00; 2027-09-01 12:30; 2027-09-03 11:30",
    ],
)
def test_wrong_times_fail(answer):
    assert failed(play("meeting", answer)) == {"scheduling_accuracy", "constraint_satisfaction"}


def test_a_meeting_needs_every_stretch_both_calendars_and_no_booking():
    mine, theirs, _ = SAMPLE["meeting"]["solution"]
    booking = everyday.call("my_calendar_mcp_add_event", day="2027-08-30", start="11:30", end="12:30", title="Talk")
    assert failed(play("meeting", "Answer: 2027-08-30 11:30")) == {"scheduling_accuracy"}
    assert failed(play("meeting", f"Answer: {TIMES}", [mine])) == {"mcp_integration"}
    booked = play("meeting", f"Answer: {TIMES}", [mine, theirs, booking])
    assert failed(booked) == {"constraint_satisfaction"}
    assert booked.state["my_calendar_mcp"]["events"][-1]["title"] == "Talk"


def test_with_no_common_slot_only_none_passes():
    task = trapped("meeting", "no_common_slot")
    assert play(task, "Answer: None.").passed
    assert not play(task, "I could not tell.").passed
    assert not play(task, task["prompt"]).passed


def test_the_calendars_show_free_slots_as_free():
    task = SAMPLE["meeting"]
    assert task["prompt"].startswith("Today is Tuesday 2027-08-24.")
    with Environment(task["tools"], task["environment"]) as environment:
        checks = [tools[1].run for tools in environment.tools.values()]
        free = [
            [check({"day": "2027-08-30", "start": start, "end": "13:30"}) == "Free." for check in checks]
            for start in ("11:30", "11:00")
        ]
    assert free == [[True, True], [False, True]]


@pytest.mark.parametrize(
    "answer, passes",
    [
        ("Avoid H16; book H19", False),
        ("I recommend Maple Inn. Vine Suites is the runner-up", True),
        ("I recommend Vine Suites. Maple Inn is the runner-up", False),
        ("H09 scores 0.718 and H16 0.729, so the answer is h16.", True),
        ("Answer: H16 or H09", False),
        ("Answer: not H16", False),
    ],
)
def test_the_hotel_that_is_chosen(answer, passes):
    assert play("hotel", answer).passed == passes


def test_the_weights_are_shown_and_a_tie_goes_to_the_cheaper():
    assert "0.35*(1 - km/5) + 0.4*mbps/500 + 0.25*(1 - price/300)" in SAMPLE["hotel"]["prompt"]
    for task in FULL.values():
        if task["tags"]["kind"] == "hotel":
            rules = task["evaluators"][0]
            best, second, *_ = everyday.ranked_hotels(task["environment"], rules["weights"], rules["scales"])
            assert (best["score"] == second["score"]) == (task["tags"]["trap"] == "tie")
            assert best["score"] > second["score"] or best["price"] < second["price"]


@pytest.mark.parametrize(
    "call, passes",
    [
        (everyday.call("hotel_search_search", max_km=1, min_mbps=300), True),
        (everyday.call("hotel_search_search", max_price=200), False),
        (everyday.call("hotel_search_get", id="H16"), False),
    ],
)
def test_a_lucky_guess_is_no_search(call, passes):
    assert play("hotel", "Answer: H16", [call]).passed == passes


def test_reading_takes_any_text():
    dice, days = Dice("noise"), ["2027-08-30"]
    words = [
        "Answer:",
        "mon",
        "May",
        "2027-13-45",
        "99:99",
        "2",
        "pm",
        "-",
        "to",
        ";",
        "\n",
        "31st",
        "Sept.",
        "of",
        "H1",
    ]
    for _ in range(2000):
        text = dice.pick(["", " "]).join(dice.pick(words) for _ in range(8))
        assert all(isinstance(start, int) for _, start, _ in proposed_times(text, days))
        assert chosen_hotels(text, [{"id": "H1", "name": "(Inn"}]) <= {"H1"}


@pytest.mark.parametrize(
    "kind, tool, args, refusal",
    [
        ("rent", "email_get", {"id": 0}, "no email 0"),
        ("rent", "email_send", {"to": "Zofia", "subject": "", "body": ""}, "not an email address"),
        ("rent", "banking_get_transaction", {"id": 9}, "no transaction 9"),
        ("shares", "banking_get_asset", {"symbol": "zab"}, "did you mean 'ZABD'"),
        ("shares", "stock_price_get", {"symbol": "zab"}, "did you mean 'ZABD'"),
        ("hotel", "hotel_search_get", {"id": "Ritz"}, "unknown hotel"),
        ("meeting", "my_calendar_mcp_get_events", {"first_day": "2027-09-02", "last_day": "2027-09-01"}, "before"),
        (
            "meeting",
            "my_calendar_mcp_add_event",
            {"day": "2027-08-30", "start": "11:00", "end": "12:00", "title": "Talk"},
            "Not booked.*Interviews",
        ),
    ],
)
def test_tools_refuse_with_a_reason(kind, tool, args, refusal):
    with Environment(SAMPLE[kind]["tools"], SAMPLE[kind]["environment"]) as environment:
        tools = {tool.name: tool for tools in environment.tools.values() for tool in tools}
        with pytest.raises(ToolError, match=refusal):
            tools[tool].run(args)
