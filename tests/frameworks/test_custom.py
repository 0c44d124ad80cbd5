import inspect
import json
import urllib.error
import urllib.request
from pathlib import Path

import pytest

from maseval_hydra.environments.environment import Environment
from maseval_hydra.errors import InputError
from maseval_hydra.frameworks.base import Seat
from maseval_hydra.frameworks.custom import Custom, Tools
from tests.conftest import planned, trials, write_tasks
from tests.frameworks.contract import TALLY, add

pytestmark = pytest.mark.slow
AGENTS = """
import json


def on_smolagents(prompt, tools, model):
    from smolagents import ToolCallingAgent

    return ToolCallingAgent(tools.smolagents(), model.smolagents(), verbosity_level=-1).run(prompt)


async def on_langchain(prompt, tools, model):
    from langchain.agents import create_agent

    state = await create_agent(model.langchain(), tools.langchain()).ainvoke({"messages": [prompt]})
    return state["messages"][-1].text


def on_openai(prompt, tools, model, stream=False):
    from openai import OpenAI

    messages = [{"role": "user", "content": prompt}]
    with OpenAI(base_url=model.base_url, api_key=model.api_key) as client:
        while True:
            request = {"model": "any", "messages": messages, "tools": [tool.schema for tool in tools], "top_p": 0.5}
            if stream:
                with client.chat.completions.stream(**request) as events:
                    reply = events.get_final_completion().choices[0].message
            else:
                reply = client.chat.completions.create(**request).choices[0].message
            if not reply.tool_calls:
                return reply.content
            messages.append(reply)
            for call in reply.tool_calls:
                result = tools.call(call.function.name, call.function.arguments)
                messages.append({"role": "tool", "tool_call_id": call.id, "content": result})


def echo(prompt, tools, model):
    return prompt


def stubborn(prompt, tools, model):
    try:
        while True:
            model.complete([{"role": "user", "content": prompt}])
    except BaseException:
        return "Sorry, but it is 42."


def broken(prompt, tools, model):
    return 1 / 0


def address(prompt, tools, model):
    from tests.frameworks.test_custom import post

    hello = {"messages": [{"role": "user", "content": "Hello."}], "api_base": "elsewhere"}
    tries = [("wrong", hello), (model.api_key, {}), (model.api_key, []), (model.api_key, hello)]
    return [model.base_url, model.api_key, [post(model.base_url, key, body) for key, body in tries]]
"""
STEPS = [add(42), {"say": "42"}]
SHAPES = [
    ["on_smolagents"],
    ["on_langchain"],
    ["on_openai"],
    ["on_openai", "+framework.agent.stream=true"],
]


@pytest.fixture
def own(run):
    Path("mine.py").write_text(AGENTS)
    return lambda function, *overrides, steps=STEPS: run(
        "custom", *steps, overrides=[f"framework.agent._target_=mine.{function}", *overrides]
    )


def post(url, key, body):
    request = urllib.request.Request(f"{url}/chat/completions", json.dumps(body).encode(), {"x-api-key": key})
    try:
        with urllib.request.urlopen(request) as response:
            return response.status
    except urllib.error.HTTPError as error:
        return error.code


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_of_the_model_is_traced_and_metered(own, provider, shape):
    record = own(*shape)
    assert (record.status, record.answer, record.state) == ("ok", "42", {"tally": {"total": 42}})
    assert [span.kind for span in record.spans] == ["agent", "model", "tool", "model"]
    assert record.usage.input_tokens == provider.ledger["input_tokens"]
    with Environment([TALLY], {}) as environment:
        assert provider.requests[0]["tools"][:4] == [tool.schema for tool in environment.tools["tally"]]


@pytest.mark.parametrize("shape", [*SHAPES, ["stubborn"]])
def test_each_shape_is_limited(own, provider, shape):
    record = own(*shape, "limits.model_calls=3", steps=[add(1)])
    assert (record.status, record.answer, provider.ledger["requests"]) == ("limit", None, 3)


def test_a_key_opens_one_model_for_as_long_as_its_agent_lives(own, provider):
    url, key, statuses = json.loads(own("address").answer)
    assert statuses == [401, 400, 400, 200]
    assert post(url, key, {"messages": []}) == 401
    assert [request.keys() for request in provider.requests] == [{"model", "messages", "seed"}]


def test_instructions_and_earlier_turns_go_before_the_prompt_of_a_function_that_takes_neither(own):
    answer = own("echo", "system_prompt=Careful.", "topology=debate", "topology.n=1").answer
    assert answer.startswith("Careful.\n\nEarlier, you were asked:\nGo.\n\nYou answered:\nCareful.\n\nGo.\n\nOther")


def test_a_crash_is_an_agent_error(own):
    record = own("broken")
    assert (record.status, record.error) == ("agent_error", "ZeroDivisionError: division by zero (mine.py, line 51)")


def test_the_shorter_target_names_the_same_trial(own):
    def trial_id(override):
        return planned("framework=custom", "model=reference", write_tasks("Go."), override).jobs[0].trials[0].id

    assert trial_id("framework._target_=mine.echo") == trial_id("framework.agent._target_=mine.echo")
    assert trial_id("framework._target_=mine.echo") != trial_id("framework._target_=mine.broken")


def test_tools_are_plain_functions(own, folder, monkeypatch):
    monkeypatch.syspath_prepend(folder)
    with Environment([TALLY], {}) as environment:
        tools = environment.tools["tally"]
    function = Tools(Seat("a", "", None, tools, lambda name, arguments: json.dumps([name, arguments])))[0]
    assert (function.__name__, function.__doc__, function.schema) == ("tally_add", "Add to the tally.", tools[0].schema)
    assert str(inspect.signature(function)) == "(amount: int, note: Any = None) -> str"
    assert json.loads(function(2, note="x")) == ["tally_add", {"amount": 2, "note": "x"}]


@pytest.mark.parametrize(
    ("agent", "words"),
    [
        ({}, "needs a _target_"),
        ({"_target_": "nowhere.answer"}, "cannot load"),
        ({"_target_": "math.pi"}, "must be a function of"),
        ({"_target_": "math.sqrt"}, "must be a function of"),
        ({"_target_": "maseval_hydra.frameworks.custom_example.answer", "depth": 2}, "must be a function of"),
    ],
)
def test_a_function_that_cannot_work_is_refused_at_the_start(agent, words):
    with pytest.raises(InputError, match=words):
        Custom(agent).prepare()


def test_a_graphs_whole_state_is_no_answer(provider):
    Path("slip.py").write_text("def answer(prompt, tools, model): return {'messages': [prompt]}")
    overrides = ["framework=custom", "framework.agent._target_=slip.answer"]
    (record,) = trials(write_tasks("Is it 42?"), *provider.overrides, *overrides)
    assert (record.passed, record.error) == (None, "your agent must return its answer's text, not a dict")
