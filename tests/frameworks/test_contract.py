"""The contract of every framework, where the topology makes no difference."""

import signal
import subprocess
import threading

import pytest

from tests.conftest import COMMAND, write_tasks
from tests.frameworks.contract import FRAMEWORKS, MEET, TOOL_CALLING, add, hand_to, in_turn, said

ANSWER = {"say": "42"}
every_framework = pytest.mark.parametrize("name", FRAMEWORKS)
tool_calling = pytest.mark.parametrize("name", TOOL_CALLING)


@tool_calling
def test_mistakes_and_refusals_come_back_in_the_same_words(run, provider, name):
    mistakes = {
        "Error: invalid arguments for tally_add: they must be one JSON object": add(1) | {"args": "{amount: 1"},
        "Error: invalid arguments for tally_add: amount: Field required": add(1) | {"args": {}},
        "Error: unknown tool 'tally_adds'; did you mean 'tally_add'?": {"call": "tally_adds"},
        "Error: the tally only grows": add(-1),
    }
    record = run(name, *mistakes.values(), add(1) | {"args": "[1]"}, ANSWER)
    assert (record.status, record.answer) == ("ok", "42")
    results = [*mistakes, next(iter(mistakes))]
    assert [span.outputs for span in record.spans if span.kind == "tool"] == results
    for result, request in zip(results, provider.requests[1:], strict=True):
        assert request["messages"][-1]["content"].endswith(result)


@tool_calling
def test_calls_of_one_turn_run_at_once(run, name):
    record = run(name, {"calls": [{"call": "meet", "args": {"size": 6}}] * 6}, ANSWER, tools=[MEET])
    assert [span.outputs for span in record.spans if span.kind == "tool"] == ["met"] * 6


@tool_calling
def test_delegations_of_one_turn_run_at_once_each_with_its_own_history(run, provider, name):
    provider.models["cheap"] = in_turn(name, {"call": "meet", "args": {"size": 2}}, {"say": "We met."})
    both = {"calls": [hand_to("meet_specialist", "Left errand."), hand_to("meet_specialist", "Right errand.")]}
    record = run(name, both, ANSWER, tools=[MEET], overrides=["topology=multi", "+roles.specialist.id=openai/cheap"])
    assert [span.outputs for span in record.spans if span.kind == "delegation"] == ["We met."] * 2
    seen = [("Left errand" in said(r), "Right errand" in said(r)) for r in provider.requests if r["model"] == "cheap"]
    assert sorted(seen) == [(False, True)] * 2 + [(True, False)] * 2
    assert record.agents["meet_specialist"].model_calls == 4


@every_framework
def test_history_is_kept_across_turns(run, provider, name):
    recite = {"call": "tally_recite", "args": {"length": 3500}}
    record = run(name, add(7), recite, ANSWER, prompt="Opening words.", overrides=["topology=debate", "topology.n=1"])
    last = said(provider.requests[-1])
    assert (record.status, len(provider.requests)) == ("ok", 4)
    assert last.index("Opening words.") < last.index("the tally is 7") < last.index("Weigh them")


@tool_calling
def test_a_long_result_arrives_whole(run, provider, name):
    length = 15_000 if name == "deepagents" else 150_000  # It moves a longer result to one of its files.
    run(name, {"call": "tally_recite", "args": {"length": length}}, ANSWER)
    assert provider.requests[1]["messages"][-1]["content"].count("word ") == length


@every_framework
def test_an_empty_reply_with_no_usage_crashes_nothing(run, provider, name):
    empty = {"message": {"role": "assistant", "content": None}, "usage": None}
    record = run(name, empty, overrides=["limits.model_calls=6", "topology=debate", "topology.n=1"])
    # smolagents asks until it gets a final answer.
    assert (record.status, record.answer) == (("limit", None) if "smolagents" in name else ("ok", ""))
    assert record.usage.model_calls == provider.ledger["requests"]


@every_framework
def test_there_is_no_step_limit_but_ours(run, name):
    record = run(name, *[add(1)] * 30, ANSWER)
    assert (record.status, record.state) == ("ok", {"tally": {"total": 30}})


@every_framework
def test_there_are_no_retries_but_ours(run, provider, name):
    record = run(name, ANSWER | {"fail": [500] * 9, "retry_after": "0"}, overrides=["model.retries=1"])
    assert (record.status, record.passed, provider.ledger["requests"]) == ("provider_error", None, 2)


@every_framework
@pytest.mark.parametrize("limit", ["limits.tokens=200", "limits.usd=0.0002"])
def test_tokens_and_dollars_are_limits(run, provider, name, limit):
    record = run(name, add(1), overrides=[limit, "model.price.input=1", "model.price.output=1"])
    assert (record.status, record.answer, provider.ledger["requests"]) == ("limit", None, 2)


@every_framework
def test_a_full_context_is_a_limit(run, provider, name):
    record = run(name, add(1), ANSWER | {"fail": [400] * 9, "error": "prompt is too long: context length exceeded"})
    assert (record.status, record.answer, provider.ledger["requests"]) == ("limit", None, 2)


@every_framework
def test_a_tool_that_hangs_is_timed_out(run, name):
    seconds = 5 if name == "claude_agent_sdk" else 0.5
    record = run(name, {"call": "tally_hang"}, ANSWER, overrides=[f"limits.seconds={seconds}"])
    assert (record.status, record.error) == ("limit", f"reached limits.seconds={seconds}")


@pytest.mark.slow
@every_framework
def test_ctrl_c_does_not_wait_for_a_specialists_model(run, provider, name):
    asked = threading.Event()
    provider.models["stub"] = in_turn(name, hand_to("calculator_specialist"))
    provider.models["slow"] = lambda request: asked.set() or ANSWER | {"sleep": 600}
    chosen = [f"framework={name}", "topology=multi", "+roles.specialist.id=openai/slow", *provider.overrides]
    with subprocess.Popen(
        [COMMAND, *chosen, write_tasks("Go.")], stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    ) as sweep:
        assert asked.wait(120)
        sweep.send_signal(signal.SIGINT)
        printed = sweep.communicate(timeout=60)[0].decode()
    assert sweep.returncode == 130
    assert "run the same command again" in printed
    assert "Traceback" not in printed
