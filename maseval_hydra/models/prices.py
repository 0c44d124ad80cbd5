"""From a reply's token counts to dollars."""

import importlib.util
import json
import re
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from maseval_hydra.config import REFERENCE, ModelConfig
from maseval_hydra.records import Usage

UNBILLED = (REFERENCE, "local")
TIER = re.compile(r"input_cost_per_token(_above_(\d+)k_tokens)$")
INPUT, OUTPUT = "input_cost_per_token", "output_cost_per_token"
CACHE_READ, CACHE_WRITE = "cache_read_input_token_cost", "cache_creation_input_token_cost"


@dataclass(frozen=True)
class Rates:
    """Dollars per token, under the names of litellm's table."""

    per_token: dict[str, float]

    @classmethod
    def of(cls, model: ModelConfig) -> "Rates":
        price = model.price
        given = {INPUT: price.input, OUTPUT: price.output, CACHE_READ: price.cached_input}
        own = {name: value / 1e6 for name, value in given.items() if value is not None}
        if INPUT in own and OUTPUT in own:
            return cls(own)
        listed = {INPUT: 0.0, OUTPUT: 0.0} if model.provider in UNBILLED else listing(model.id or "")
        return cls(
            {name: rate for name, rate in listed.items() if "cost" in name and not name.startswith(tuple(own))} | own
        )

    @property
    def known(self) -> bool:
        return INPUT in self.per_token and OUTPUT in self.per_token

    def price(self, usage: Usage) -> Usage:
        """The usage with its cost, which is unknown where the price is or where the provider counted no tokens."""
        if not self.known or not usage.tokens:
            return replace(usage, input_cost_usd=None, cost_usd=None)
        # Some models charge more for all of a call once its prompt passes a size.
        tiers = [(int(m[2]), m[1]) for name in self.per_token if (m := TIER.match(name))]
        tier = max((t for t in tiers if usage.input_tokens > t[0] * 1000), default=(0, ""))[1]

        def rate(*names: str) -> float:
            return next(self.per_token[key] for name in names for key in (name + tier, name) if key in self.per_token)

        uncached = max(0, usage.input_tokens - usage.cached_tokens - usage.cache_write_tokens)
        reading = uncached * rate(INPUT) + usage.cached_tokens * rate(CACHE_READ, INPUT)
        reading += usage.cache_write_tokens * rate(CACHE_WRITE, INPUT)
        writing = (usage.output_tokens - usage.reasoning_tokens) * rate(OUTPUT)
        writing += usage.reasoning_tokens * rate("output_cost_per_reasoning_token", OUTPUT)
        return replace(usage, input_cost_usd=reading, cost_usd=reading + writing)


def listing(model_id: str) -> dict[str, Any]:
    """The model's entry in litellm's table, which names some models with their provider and some without."""
    provider, _, name = model_id.partition("/")
    bare = _table().get(name, {})
    found: dict[str, Any] = _table().get(model_id) or (
        bare if bare.get("litellm_provider", "").startswith(provider) else {}
    )
    return found


@cache
def _table() -> dict[str, dict[str, Any]]:
    """Read as a file, because importing litellm takes seconds."""
    package = importlib.util.find_spec("litellm")
    assert package and package.origin
    table: dict[str, Any] = json.loads(
        Path(package.origin).with_name("model_prices_and_context_window_backup.json").read_bytes()
    )
    return {
        name: {k: v for k, v in entry.items() if "cost" in k or k == "litellm_provider"}
        for name, entry in table.items()
    }
