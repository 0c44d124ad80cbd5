"""The transport for providers with a protocol of their own, which litellm translates."""

import json
import logging
import os
import warnings
from collections.abc import Callable
from contextlib import suppress
from datetime import datetime
from functools import cache, cached_property
from typing import Any

from maseval_hydra import runtime
from maseval_hydra.config import ModelConfig
from maseval_hydra.errors import InputError, ProviderError, explain
from maseval_hydra.models.transports import OUR_SIDE, api_key, retry_after


class LiteLLM:
    max_in_flight: int | None = None

    def __init__(self, model: ModelConfig) -> None:
        self.model, self.key = model, api_key(model)
        self.is_ollama = model.provider in ("ollama", "ollama_chat")

    @cached_property
    def litellm(self) -> Any:
        """The library, made quiet, with no cap on connections and no requests of its own."""
        os.environ.setdefault("AIOHTTP_CONNECTOR_LIMIT", "1000000")  # It takes 0 to mean aiohttp's default of 100.
        os.environ.setdefault("AIOHTTP_CONNECTOR_LIMIT_PER_HOST", "0")
        logging.getLogger("LiteLLM").disabled = "LITELLM_LOG" not in os.environ
        warnings.filterwarnings("ignore", "(?s).*`ReadOnly` qualifier|Pydantic serializer warnings", UserWarning)
        import litellm

        litellm.suppress_debug_info = litellm.disable_hf_tokenizer_download = True
        if self.is_ollama:
            # Of a model that it does not list, it asks /api/show, blocking the loop, and not always at `api_base`.
            entry = {"litellm_provider": self.model.provider, "mode": "chat"}
            litellm.model_cost.setdefault(self.model.id or "", entry)
        runtime.at_sweep_end(lambda: runtime.submit(_close(litellm)).result())
        return litellm

    def prepare(self, tell: Callable[[str], None]) -> None:
        litellm = self.litellm
        try:
            litellm.get_llm_provider(self.model.id or "", api_base=self.model.api_base)
        except litellm.exceptions.BadRequestError:
            raise InputError(
                f"no provider is known for {self.model.id!r}; write PROVIDER/MODEL, "
                "or openai/MODEL with api_base for an OpenAI-style server"
            ) from None
        if not self.key and not self.model.api_base:
            needed = litellm.validate_environment(self.model.id)
            missing = [name for name in needed["missing_keys"] if name.endswith("API_KEY")]
            if missing and not needed["keys_in_environment"]:
                raise InputError(f"{self.model.id} needs a key: set {missing[0]} in the environment or in .env")
        # What it loads on first use would otherwise be on the first agents' clocks. A mock call sends nothing.
        litellm.token_counter(text="Hello")
        with suppress(ProviderError):
            runtime.submit(self.send({"messages": [{"role": "user", "content": "Hi"}], "mock_response": "Hi"})).result()

    async def send(self, request: dict[str, Any]) -> dict[str, Any]:
        model = self.model
        # litellm edits messages and schemas in place, and ours are shared with the record and other trials.
        request = json.loads(json.dumps(request))
        if self.is_ollama:
            if "tool_choice" in request:  # litellm would drop it without a word.
                raise ProviderError("Ollama does not support tool_choice", 400)
            # By default, Ollama forgets the start of a conversation that outgrows its context, and answers anyway.
            request["extra_body"] = {"truncate": False, "shift": False, **request.get("extra_body", {})}
        own = {"model": model.id, "api_base": model.api_base, "api_key": self.key, "timeout": model.timeout}
        try:
            response = await self.litellm.acompletion(
                **request, **own, max_retries=0, litellm_logging_obj=_no_log(model, request)
            )
        except Exception as error:
            raise _failure(error) from error
        reply: dict[str, Any] = response.model_dump(warnings=False)
        return reply


def _no_log(model: ModelConfig, request: dict[str, Any]) -> Any:
    return _silent_logger()(model.id, request["messages"], False, "acompletion", datetime.now(), "", "")


@cache
def _silent_logger() -> type:
    """litellm's record of one call, without its logging and pricing: those are ours, and took a third of its time."""
    from litellm.litellm_core_utils.litellm_logging import Logging

    async def nothing(*arguments: Any, **options: Any) -> None:
        pass

    skipped = ("pre_call", "post_call", "response_cost_calculator", "success_handler", "prepare_success_logging")
    methods = dict.fromkeys(skipped, lambda *arguments, **options: None)
    return type("Silent", (Logging,), methods | {"async_success_handler": nothing})


def _failure(error: BaseException) -> ProviderError:
    """What really happened. litellm rewords refusals, and calls both a lost connection and its own bugs a 500."""
    import aiohttp
    import httpx

    causes = [error]
    while (cause := causes[-1].__cause__ or causes[-1].__context__) and cause not in causes:
        causes.append(cause)
    root, status = causes[-1], getattr(error, "status_code", 500)
    if type(root).__name__ == "HTTPStatusError":  # By name, as OpenAI's client has a copy of httpx to itself.
        response = vars(root)["response"]
        return ProviderError(response.text, response.status_code, retry_after(response.headers, response.text))
    if lost := next((e for e in causes if isinstance(e, aiohttp.ClientError | httpx.TransportError)), None):
        return ProviderError(explain(lost), 408 if status == 408 else None)
    if isinstance(root, json.JSONDecodeError):
        return ProviderError(f"the reply is not JSON: {root.doc}", 502)
    if status < 500 or hasattr(root, "status_code"):
        return ProviderError(str(error), status)
    return ProviderError(f"litellm raised {explain(root)}", OUR_SIDE)


async def _close(litellm: Any) -> None:
    await litellm.close_litellm_async_clients()
    litellm.in_memory_llm_clients_cache.flush_cache()
