import litellm
import pytest

from maseval_hydra.config import ModelConfig
from maseval_hydra.models.prices import Rates
from maseval_hydra.records import Usage


@pytest.mark.parametrize(
    "model",
    ["openai/gpt-4o", "gpt-5-mini", "anthropic/claude-haiku-4-5", "gemini/gemini-2.5-flash", "gemini/gemini-2.5-pro"],
)
@pytest.mark.parametrize("prompt", [5_000, 300_000])
def test_costs_equal_litellms_own(model, prompt):
    theirs = litellm.Usage(prompt_tokens=prompt, completion_tokens=700, prompt_tokens_details={"cached_tokens": 2000})
    ours = Rates.of(ModelConfig(id=model)).price(Usage(1, 0, prompt, 2000, 0, 700))
    assert ours.cost_usd == pytest.approx(sum(litellm.cost_per_token(model, usage_object=theirs)))


def test_one_given_price_is_completed_from_the_table():
    rates = Rates.of(ModelConfig(id="openai/gpt-4o", price={"input": 1}))
    assert rates.price(Usage(1, 0, 1_000_000, 0, 0, 1_000_000)).cost_usd == pytest.approx(11)


def test_another_providers_model_of_the_same_name_lends_no_price():
    assert not Rates.of(ModelConfig(id="hosted_vllm/gpt-4o")).known


@pytest.mark.parametrize(
    ("given", "meant"),
    [
        ("google_genai:gemini-2.0-flash", "gemini/gemini-2.0-flash"),
        ("openai:gpt-4o", "openai/gpt-4o"),
        ("ollama:qwen3:8b", "ollama_chat/qwen3:8b"),
        ("ollama_chat/qwen3:8b", "ollama_chat/qwen3:8b"),
        ("ft:gpt-4o:org:name", "ft:gpt-4o:org:name"),
    ],
)
def test_langchains_model_names(given, meant):
    assert ModelConfig(id=given).id == meant
