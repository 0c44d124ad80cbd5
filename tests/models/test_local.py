import asyncio
import json
import traceback

import jsonschema
import pytest

from maseval_hydra.errors import ProviderError
from maseval_hydra.models.local import Local, engine

SCHEMA = {
    "type": "object",
    "$defs": {"Unit": {"enum": ["c", "f"]}},
    "properties": {
        "city": {"type": "string", "maxLength": 12},
        "unit": {"anyOf": [{"$ref": "#/$defs/Unit"}, {"type": "null"}], "default": None},
    },
    "required": ["city", "unit"],
}


def ask(text, **settings):
    request = {"messages": [{"role": "user", "content": text}], **settings}
    return asyncio.run(Local("HuggingFaceTB/SmolLM2-135M-Instruct").send(request))


def test_a_seed_is_refused_before_the_model_is_loaded():
    with pytest.raises(ProviderError, match="local model does not support the parameter 'seed'") as refusal:
        ask("Hello", seed=0)
    assert refusal.value.status == 400


@pytest.mark.slow
@pytest.mark.download
def test_a_real_model_calls_a_tool():
    tool = {"type": "function", "function": {"name": "weather", "parameters": SCHEMA}}
    reply = ask("Weather in Paris?", tools=[tool], tool_choice="required")
    (call,) = reply["choices"][0]["message"]["tool_calls"]
    assert call["function"]["name"] == "weather"
    jsonschema.validate(json.loads(call["function"]["arguments"]), SCHEMA)
    assert reply["usage"]["prompt_tokens"] > reply["usage"]["completion_tokens"] > 5


@pytest.mark.slow
@pytest.mark.download
def test_a_real_model_keeps_to_the_settings():
    shaped = ask("Paris", response_format={"type": "json_schema", "json_schema": {"name": "place", "schema": SCHEMA}})
    jsonschema.validate(json.loads(shaped["choices"][0]["message"]["content"]), SCHEMA)
    (whole,) = ask("Tell a story.", max_tokens=8)["choices"]
    assert whole["finish_reason"] == "length"
    stop = " ".join(whole["message"]["content"].split()[2:4])
    (stopped,) = ask("Tell a story.", max_tokens=8, stop=[stop])["choices"]
    assert stopped["message"]["content"] == whole["message"]["content"].partition(stop)[0]
    with pytest.raises(ProviderError, match="maximum context length") as overflow:
        ask("word " * 9000)
    kept = [value for frame, _ in traceback.walk_tb(overflow.tb) for value in frame.f_locals.values()]
    (loaded,) = (value for value in kept if isinstance(value, engine.Engine))
    assert not any(value is loaded.runner for value in kept)


@pytest.mark.slow
@pytest.mark.download
@pytest.mark.parametrize("under_way", [False, True])
def test_memory_does_not_grow_with_the_number_of_calls(monkeypatch, under_way):
    """Each of these calls leaves some 20 MB in the cache of mistralrs."""
    monkeypatch.setattr(engine, "PROMPT_CACHE", 250e6)
    monkeypatch.setattr(engine, "free_memory", lambda: 0)
    monkeypatch.setattr("maseval_hydra.models.local._engines", {})
    earlier = [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Hello"}] * under_way
    sizes = []
    for number in range(40):
        ask("", messages=[*earlier, {"role": "user", "content": "apple " * 600 + str(number)}], max_tokens=1)
        sizes.append(engine.resident())
    assert max(sizes) - sizes[0] < 400e6
