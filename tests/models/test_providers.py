"""The gateway and litellm, against servers that speak each provider's protocol."""

import json
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.provider import plan
from maseval_hydra import runtime
from tests.conftest import trials, wait_until, write_tasks
from tests.models.providers import KEY, Anthropic, Gemini, Ollama, OpenAI

# With its prefix and an address, an OpenAI model would not go through litellm.
PREFIXES = {OpenAI: "", Anthropic: "anthropic/", Gemini: "gemini/", Ollama: "ollama_chat/"}
NOT_APPLIED = {OpenAI: {"temperature"}, Anthropic: {"seed"}, Gemini: set(), Ollama: set()}
QUESTION = "What is the answer?"
each_framework = pytest.mark.parametrize("framework", ["framework=smolagents", "framework=langgraph"])


def only(*kinds):
    return pytest.mark.parametrize("service", kinds, indirect=True)


@pytest.fixture(params=PREFIXES)
def service(request, monkeypatch):
    server = request.param()
    runner = runtime.submit(server.start()).result()
    if server.key_variable:
        monkeypatch.setenv(server.key_variable, KEY)
    server.id = PREFIXES[request.param] + server.model
    server.overrides = [f"model.id={server.id}", f"model.api_base={server.url}", "concurrency=1"]
    yield server
    runtime.submit(runner.cleanup()).result()


def dropped(record):
    return {entry.split()[0] for entry in record.not_applied}


@each_framework
def test_a_tool_call_and_an_answer(service, framework):
    settings = ["model.temperature=0", "model.max_tokens=2000"]
    (record,) = trials(write_tasks(QUESTION), *service.overrides, framework, *settings)
    assert record.passed, record.error
    assert (len(service.paths), service.refusals) == (2, [])
    forced = {"tool_choice"} if isinstance(service, Ollama) and "smolagents" in framework else set()
    assert dropped(record) == NOT_APPLIED[type(service)] | forced
    usage = record.usage
    counts = usage.input_tokens, usage.cached_tokens, usage.cache_write_tokens, usage.output_tokens
    assert (*counts, usage.reasoning_tokens) == tuple(2 * count for count in service.tokens)


@only(OpenAI, Anthropic, Gemini)
def test_the_cost_is_litellms(service):
    (record,) = trials(write_tasks(QUESTION), *service.overrides)
    import litellm

    reply = litellm.completion(service.id, [{"role": "user", "content": "Hi"}], api_base=service.url)
    assert record.usage.cost_usd == pytest.approx(2 * litellm.completion_cost(reply))
    assert record.usage.cost_usd > 0


@only(Anthropic)
@each_framework
def test_signed_thinking_goes_back_and_settings_that_it_forbids_are_dropped(service, framework):
    thinking = ["+model.params.reasoning_effort=low", "model.temperature=0"]
    (record,) = trials(write_tasks(QUESTION), *service.overrides, framework, *thinking)
    assert record.passed, record.error
    assert "thinking" in service.requests[-1]
    assert dropped(record) == {"seed", "temperature"} | ({"tool_choice"} if "smolagents" in framework else set())


@each_framework
def test_a_conversation_goes_on_after_an_empty_reply(service, framework, provider):
    service.mute = True
    turns = iter(["Are you there?"])
    provider.models["user"] = lambda _: {"say": next(turns, "[DONE]")}
    user = ["user.id=openai/user", f"user.api_base={provider.url}"]
    (record,) = trials(write_tasks({"prompt": QUESTION, "persona": "Patient."}), *service.overrides, framework, *user)
    assert record.passed, record.error
    assert service.refusals == []


def test_the_judge_gets_structured_output(service, provider):
    tasks = write_tasks({"prompt": plan({"say": "42"}), "evaluators": [{"type": "llm_judge", "criteria": "Right?"}]})
    (record,) = trials(tasks, *provider.overrides, f"judge.id={service.id}", f"judge.api_base={service.url}")
    assert record.passed, record.evaluations
    assert len(service.paths) == 1


@only(OpenAI, Anthropic, Gemini)
def test_a_wrong_key_is_tried_once(service, monkeypatch):
    monkeypatch.setenv(service.key_variable, "wrong-key-0123456789")
    records = trials(write_tasks("a", "b"), *service.overrides)
    assert all(record.status == "provider_error" and service.refusals[0] in record.error for record in records)
    assert len(service.paths) == 1


def test_an_unknown_model_is_tried_once(service):
    name = service.id + "x" if PREFIXES[type(service)] else "gpt-4o"
    records = trials(write_tasks("a", "b"), *service.overrides[1:], f"model.id={name}")
    assert all("answered 404" in record.error for record in records)
    assert len(service.paths) == 1


@only(OpenAI, Anthropic)
def test_an_empty_account_is_tried_once(service):
    service.faults = [service.no_credit]
    assert [record.status for record in trials(write_tasks("a", "b"), *service.overrides)] == ["provider_error"] * 2
    assert len(service.paths) == 1


def test_an_overflowing_context_is_a_limit(service):
    service.faults = [service.overflow]
    assert [record.status for record in trials(write_tasks("a", "b"), *service.overrides)] == ["limit", "ok"]


@only(OpenAI, Anthropic, Gemini)
def test_the_wait_that_a_rate_limit_asks_for_is_read(service):
    service.faults = [service.throttle]
    (record,) = trials(write_tasks(QUESTION), *service.overrides)
    assert "answered 429" in record.error, "two hours are too long to wait, so there is no retry"
    assert len(service.paths) == 1


def test_overload_is_retried_by_the_gateway_alone(service):
    service.faults = [service.overload] * 9
    (record,) = trials(write_tasks(QUESTION), *service.overrides, "model.retries=1")
    assert f"answered {service.overload.status} after 2 attempts" in record.error
    assert len(service.paths) == 2


def test_an_address_that_refuses_is_not_called_a_server_error(service):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"model.api_base=http://127.0.0.1:{unused.getsockname()[1]}"
        (record,) = trials(write_tasks(QUESTION), f"model.id={service.id}", address, "model.retries=0")
    assert "could not be reached" in record.error


@only(Anthropic, Gemini)
def test_a_request_that_litellm_cannot_build_is_not_retried(service):
    (record,) = trials(write_tasks(QUESTION), *service.overrides, "+model.params.tools=[{type:function,function:3}]")
    assert record.error.startswith(f"{service.id} failed: litellm raised ")
    assert "Traceback" not in record.error
    assert service.paths == []


SCRIPT = """
import json, sys
from concurrent.futures import ThreadPoolExecutor
from tests.conftest import Gateway, Governor, Wallet, planned, run_trial, runtime

ports = set()
sys.addaudithook(lambda event, given: ports.add(given[1][1]) if event == "socket.connect" else None)
sys.addaudithook(lambda event, given: ports.add(given[1]) if event == "socket.getaddrinfo" else None)
for overrides in json.loads(sys.argv[1]):
    gateway = Gateway(Governor(Wallet(None, 0)))
    specs = [spec for _, spec in planned(*overrides).interleaved()]
    gateway.prepare(specs[0].acting_models()[0], print)
    with ThreadPoolExecutor(len(specs)) as pool:
        assert all(record.passed for record in pool.map(lambda spec: run_trial(spec, gateway), specs))
    runtime.close_all()
print(json.dumps(sorted(ports)))
"""


def new_process(*sweeps):
    """Runs the sweeps with litellm not yet imported, and prints the ports that it connected to."""
    script = f"import sys; sys.path.append({str(Path(__file__).parents[2])!r})\n{SCRIPT}"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.Popen([sys.executable, "-c", script, json.dumps(sweeps)], text=True, **pipes)


@pytest.mark.slow
def test_litellm_prints_nothing_and_contacts_only_the_given_address(service):
    service.faults = [service.overload]
    sweep = [write_tasks(QUESTION), *service.overrides]
    assert new_process(sweep, sweep).communicate(timeout=300)[0] == f"[{service.url.rpartition(':')[2]}]\n"
    assert len(set(service.paths)) == 1


@pytest.mark.slow
def test_litellm_does_not_cap_connections(provider):
    tasks = write_tasks(*[plan({"say": "42", "sleep": 600})] * 520)
    with new_process([tasks, *provider.overrides[1:], "model.id=hosted_vllm/stub"]) as process:
        try:
            wait_until(lambda: provider.ledger["peak_in_flight"] == 520, 300)
        finally:
            process.kill()
