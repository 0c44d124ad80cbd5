import json
import random

import pytest

from maseval_hydra.errors import ProviderError
from maseval_hydra.models.local import prompt

PARAMETERS = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
WEATHER = {"type": "function", "function": {"name": "weather", "description": "Today's.", "parameters": PARAMETERS}}
CLOCK = {"type": "function", "function": {"name": "clock"}}
REQUEST = {"messages": [{"role": "user", "content": "Hello"}], "tools": [WEATHER, CLOCK]}


@pytest.mark.parametrize(
    ("tool_choice", "names"),
    [
        (None, ["weather", "clock", "give_final_answer"]),
        ("required", ["weather", "clock"]),
        ("none", []),
        ({"type": "function", "function": {"name": "clock"}}, ["clock"]),
    ],
)
def test_tool_choice_sets_what_may_be_called(tool_choice, names):
    request = REQUEST | {"tool_choice": tool_choice}
    assert [function["name"] for function in prompt.offered(request)] == names
    assert (prompt.grammar(request) or "").count("%json") == len(names)


def test_past_calls_and_results_become_alternating_text():
    call = {"id": "1", "function": {"name": "clock", "arguments": "{}"}}
    history = [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": "Time?"},
        {"role": "assistant", "content": None, "tool_calls": [call, call]},
        {"role": "tool", "content": "9"},
        {"role": "tool", "content": "10"},
    ]
    system, _, assistant, results = prompt.messages(REQUEST | {"messages": history})
    assert system["content"].startswith("Be brief.") and json.dumps(WEATHER["function"]) in system["content"]
    assert assistant["content"].splitlines() == ['{"name": "clock", "arguments": {}}'] * 2
    assert results == {"role": "user", "content": "Tool result:\n9\n\nTool result:\n10"}


def test_a_tool_is_listed_once():
    system = {"role": "system", "content": "- weather: Today's.\n Takes inputs: city"}
    text = prompt.messages(REQUEST | {"messages": [system]})[0]["content"]
    assert text.count("weather") == text.count("clock") == 1


def test_any_text_survives_as_an_argument_or_an_answer():
    rng, ids = random.Random(0), set()
    for _ in range(200):
        text = "".join(rng.choices(['"', "\\", "\n", "}", "é", "😀", "STOP", " "], k=8))
        request = REQUEST | {"stop": "STOP"}
        called = prompt.choice(request, json.dumps({"name": "weather", "arguments": {"city": text}}), False)
        (call,) = called["message"]["tool_calls"]
        assert json.loads(call["function"]["arguments"]) == {"city": text}
        ids.add(call["id"])
        answered = prompt.choice(
            request, json.dumps({"name": "give_final_answer", "arguments": {"answer": text}}), False
        )
        assert answered["message"] == {"role": "assistant", "content": text.partition("STOP")[0]}
    assert len(ids) == 200


def test_a_call_cut_short_is_not_made():
    cut = prompt.choice(REQUEST, '{"name": "wea', True)
    assert cut["finish_reason"] == "length" and "tool_calls" not in cut["message"]


@pytest.mark.parametrize("setting", [{"tool_choice": "any"}, {"response_format": {"type": "json_object"}}])
def test_what_cannot_be_applied_is_refused_by_name(setting):
    with pytest.raises(ProviderError, match=f"does not support the parameter '{next(iter(setting))}'"):
        prompt.grammar(REQUEST | setting)
