import json
import socket
import time
from itertools import pairwise

import pytest

from benchmarks.provider import plan
from maseval_hydra.errors import InputError
from tests.conftest import planned, sums, trials, write_tasks

LOOP = plan({"call": "calculat", "text": "1+1"})
PRICED = ["model.price.input=10", "model.price.output=100"]
each_framework = pytest.mark.parametrize("framework", ["framework=smolagents", "framework=langgraph"])


@pytest.mark.parametrize("model", ["openai/stub", "hosted_vllm/stub"])
@pytest.mark.parametrize("status", [429, 500])
def test_retries_are_exactly_those_asked_for(provider, model, status):
    tasks = write_tasks(plan({"say": "42", "fail": [status] * 9, "retry_after": "0"}))
    (record,) = trials(tasks, *provider.overrides, f"model.id={model}", "model.retries=2")
    assert (record.status, record.passed, record.score) == ("provider_error", None, None)
    assert provider.ledger["requests"] == 3
    assert f"answered {status} after 3 attempts" in record.error


@pytest.mark.parametrize("model", ["openai/stub", "hosted_vllm/stub"])
def test_backing_off_honours_retry_after_and_is_not_the_agents_time(provider, model):
    trials(write_tasks(*sums(1)), *provider.overrides, f"model.id={model}")
    asked = []
    provider.models["stub"] = lambda _: asked.append(time.time()) or {"say": "42", "fail": [429], "retry_after": "3"}
    (record,) = trials(write_tasks("Hello"), *provider.overrides, f"model.id={model}", "limits.seconds=2.5")
    assert record.passed
    assert asked[1] - asked[0] >= 3


def test_back_off_has_jitter(provider):
    records = trials(write_tasks(*sums(12, fail=[500], retry_after="0")), *provider.overrides)
    waits = sorted((span.end_ns - span.start_ns) / 1e9 for r in records for span in r.spans if span.kind == "model")
    assert waits[0] >= 0.5
    assert len({round(wait, 2) for wait in waits}) > 5


def test_a_wait_of_hours_is_an_outage(provider):
    (record,) = trials(write_tasks(plan({"say": "42", "fail": [429], "retry_after": "7200"})), *provider.overrides)
    assert (record.status, provider.ledger["requests"]) == ("provider_error", 1)


def test_concurrency_adapts_to_a_narrow_provider(provider):
    provider.max_in_flight, provider.latency = 8, 0.1
    records = trials(write_tasks(*sums(128)), *provider.overrides, "concurrency=64", "model.retries=2")
    assert all(record.passed for record in records)
    assert provider.ledger["peak_in_flight"] == 8
    assert provider.ledger["refused"] < 80


@pytest.mark.parametrize(("status", "error"), [(401, "Incorrect key"), (404, "No such"), (400, "Invalid model name")])
def test_a_wrong_key_or_name_stops_that_model_only(provider, status, error):
    provider.models["bad"] = lambda _: {"fail": [status] * 99, "error": error}
    records = trials(write_tasks(*sums(20)), *provider.overrides, "model.id=openai/bad,openai/stub", "concurrency=2")
    assert all(record.status == "provider_error" and error in record.error for record in records[::2])
    assert all(record.passed for record in records[1::2])
    assert provider.ledger["refused"] <= 2


def test_one_refused_request_does_not_stop_a_model_that_works(provider):
    tasks = write_tasks(*sums(1), plan({"say": "42", "fail": [403]}), *sums(1))
    assert [r.status for r in trials(tasks, *provider.overrides, "concurrency=1")] == ["ok", "provider_error", "ok"]


def test_an_address_that_refuses_is_given_up_on():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"model.api_base=http://127.0.0.1:{unused.getsockname()[1]}/v1"
        records = trials(write_tasks(*sums(30)), "model.id=openai/x", address, "model.retries=1", "concurrency=2")
    assert all("could not be reached after 2 attempts" in record.error for record in records)


@each_framework
@pytest.mark.parametrize(
    ("limit", "calls"), [("limits.model_calls=3", 3), ("limits.tokens=400", 4), ("limits.usd=0.003", 2)]
)
def test_limits_end_a_loop_inside_a_specialist(provider, framework, limit, calls):
    tasks = write_tasks(plan({"call": "specialist", "text": LOOP}, {"say": "42"}))
    (record,) = trials(tasks, *provider.overrides, *PRICED, framework, "topology=multi", limit)
    assert (record.status, record.passed, record.score, record.answer) == ("limit", False, 0, None)
    assert record.usage.model_calls == provider.ledger["requests"] == calls
    assert limit in record.error


@each_framework
def test_an_overflowing_context_is_a_limit(provider, framework):
    step = {"say": "42", "fail": [400], "error": "This model's maximum context length is 8192 tokens."}
    (record,) = trials(write_tasks(plan(step)), *provider.overrides, framework)
    assert (record.status, record.passed, provider.ledger["requests"]) == ("limit", False, 1)


def test_a_call_in_flight_when_a_limit_strikes_is_counted(provider):
    both = [{"call": "specialist", "text": text} for text in (plan({"say": "late", "sleep": 1}), LOOP)]
    tasks = write_tasks(plan({"calls": both}, {"say": "42"}))
    (record,) = trials(tasks, *provider.overrides, "topology=multi", "limits.model_calls=12")
    assert record.status == "limit"
    assert record.usage.input_tokens == provider.ledger["input_tokens"] == 1200


def test_cached_and_reasoning_tokens_are_kept_and_priced(provider):
    details = {"prompt_tokens_details": {"cached_tokens": 600}, "completion_tokens_details": {"reasoning_tokens": 30}}
    tasks = write_tasks(plan({"say": "42", "usage": {"prompt_tokens": 1000, "completion_tokens": 50, **details}}))
    (record,) = trials(tasks, *provider.overrides, *PRICED, "model.price.cached_input=1")
    assert (record.usage.cached_tokens, record.usage.reasoning_tokens) == (600, 30)
    assert record.usage.cost_usd == pytest.approx((400 * 10 + 600 * 1 + 50 * 100) / 1e6)


def test_an_unknown_price_is_null_and_allows_no_dollar_limit(provider):
    tasks = write_tasks(*sums(1))
    refused = write_tasks(plan({"fail": [400]}), name="refused.jsonl")
    assert [trials(each, *provider.overrides)[0].usage.cost_usd for each in (tasks, refused)] == [None, None]
    for limit in ("limits.usd", "budget_usd"):
        with pytest.raises(InputError, match=f"{limit} needs a price.*price.input"):
            planned(tasks, *provider.overrides, f"{limit}=1")


def test_a_reply_without_usage_has_no_cost_and_still_meets_limits(provider):
    tasks = write_tasks(plan({"say": "42", "usage": None}), plan({"call": "calculat", "text": "1", "usage": None}))
    answered, looping = trials(tasks, *provider.overrides, *PRICED, "limits.tokens=3000")
    assert (answered.passed, answered.usage.cost_usd) == (True, None)
    assert "limits.tokens" in looping.error


@each_framework
def test_an_empty_reply_crashes_nothing(provider, framework):
    tasks = write_tasks(plan({"message": {"role": "assistant", "content": None}}))
    (record,) = trials(tasks, *provider.overrides, framework, "limits.model_calls=3")
    assert record.status in ("ok", "limit")
    assert record.passed is False


def test_blocks_become_text(provider):
    blocks = [
        {"type": "thinking", "thinking": "hm"},
        {"type": "text", "text": "It is "},
        {"type": "text", "text": "42"},
    ]
    tasks = write_tasks(plan({"message": {"role": "assistant", "content": blocks}}))
    assert trials(tasks, *provider.overrides, "framework=langgraph")[0].answer == "It is 42"


def test_a_setting_that_is_refused_is_dropped_and_recorded(provider):
    refusal = {"fail": [400] * 9, "error": "Unsupported parameter: 'seed' is not supported with this model."}
    provider.models["stub"] = lambda request: refusal if "seed" in request else {"say": "42"}
    records = trials(write_tasks("a", "b"), *provider.overrides, "model.retries=0", "concurrency=1")
    assert [(r.passed, r.not_applied) for r in records] == [(True, ["seed (openai/stub)"])] * 2
    assert provider.ledger["refused"] == 1
    assert "seed" not in records[0].spans[1].inputs["settings"]


def test_each_agent_has_its_own_seed_and_zero_is_a_seed(provider):
    tasks = write_tasks(plan({"say": "42"}), plan({"say": "42"}))
    runs = [trials(tasks, *provider.overrides, "topology=independent", "seed=0,1") for _ in range(2)]
    seeds = [sorted(s.inputs["settings"]["seed"] for r in run for s in r.spans if s.kind == "model") for run in runs]
    assert seeds[0] == seeds[1]
    assert all(a != b for a, b in pairwise(seeds[0]))
    assert len(seeds[0]) == 12


@each_framework
def test_a_long_trial_is_stored_in_proportion_to_its_length(provider, framework):
    tasks = write_tasks(LOOP)
    sizes = [
        len(json.dumps([span.inputs for span in record.spans]))
        for record in trials(tasks, *provider.overrides, framework, "limits.model_calls=20,80")
    ]
    assert sizes[1] < 4.2 * sizes[0]


@each_framework
def test_spans_hold_every_request_whole(provider, framework):
    (record,) = trials(write_tasks(LOOP), *provider.overrides, framework, "limits.model_calls=4")
    messages = []
    for span, request in zip([s for s in record.spans if s.kind == "model"], provider.requests, strict=True):
        messages = messages[: span.inputs["kept"]] + span.inputs["messages"]
        assert messages == request["messages"]
