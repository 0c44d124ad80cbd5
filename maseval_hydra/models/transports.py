"""Transports move one OpenAI-shaped request and its reply. They neither retry nor count."""

import json
import os
import re
import time
import urllib.request
from collections.abc import Callable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, Protocol
from urllib.parse import urlsplit

from maseval_hydra import runtime, secrets
from maseval_hydra.config import ModelConfig
from maseval_hydra.errors import InputError, ProviderError, explain

# The usual providers' variables, so that a missing key is named without the seconds that importing litellm takes.
KEY_VARIABLES = {
    "openai": ("OPENAI_API_KEY",),
    "anthropic": ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"),
    "gemini": ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    **{name: (f"{name.upper()}_API_KEY",) for name in ("deepseek", "groq", "mistral", "openrouter", "xai")},
}
OUR_SIDE = 0
"""The status of a failure that is neither the service's nor the network's, and that a retry would only repeat."""


class Transport(Protocol):
    max_in_flight: int | None

    def prepare(self, tell: Callable[[str], None]) -> None:
        """Slow set-up, before any trial. Raises InputError if the model cannot be used."""

    async def send(self, request: dict[str, Any]) -> dict[str, Any]:
        """Raises ProviderError if the service refuses or cannot be reached."""


def transport_for(model: ModelConfig) -> Transport:
    if model.provider == "local":
        from maseval_hydra.models.local import Local

        return Local((model.id or "").removeprefix("local/"))
    if model.provider == "openai" and model.api_base:
        return Direct(model)
    from maseval_hydra.models.translated import LiteLLM

    return LiteLLM(model)


def api_key(model: ModelConfig) -> str | None:
    """The model's key. A server at an address of the user's own may need none."""
    names = (model.api_key_env,) if model.api_key_env else KEY_VARIABLES.get(model.provider, ())
    key = next((os.environ[name].strip() for name in names if os.environ.get(name, "").strip()), None)
    if names and not key and (model.api_key_env or not model.api_base):
        raise InputError(f"{model.id} needs a key: set {names[0]} in the environment or in .env")
    secrets.remember(key, *secrets.url_secrets(model.api_base or ""))
    return key


def retry_after(headers: Mapping[str, str], body: str) -> float | None:
    if delay := re.search(r'"retryDelay":\s*"(\d+(?:\.\d+)?)s"', body):  # Gemini sends no header.
        return float(delay[1])
    value = headers.get("retry-after", "")
    with suppress(ValueError):
        return float(value)
    with suppress(ValueError):
        return parsedate_to_datetime(value).timestamp() - time.time()
    return None


class Direct:
    """A plain POST to an OpenAI-style server, which costs a tenth of the CPU time that litellm takes."""

    max_in_flight: int | None = None

    def __init__(self, model: ModelConfig) -> None:
        base = urlsplit(model.api_base or "")
        self.url = base._replace(path=base.path.rstrip("/") + "/chat/completions").geturl()
        self.name = (model.id or "").removeprefix("openai/")
        key = api_key(model)
        self.headers = {"Authorization": f"Bearer {key}"} if key and not base.username else {}
        bypass = urllib.request.proxy_bypass(base.hostname or "")
        self.proxy = None if bypass else urllib.request.getproxies().get(base.scheme)
        self._session: Any = None

    def prepare(self, tell: Callable[[str], None]) -> None:
        import aiohttp  # noqa: F401

    async def send(self, request: dict[str, Any]) -> dict[str, Any]:
        import aiohttp

        if self._session is None:
            connector, timeout = aiohttp.TCPConnector(limit=0), aiohttp.ClientTimeout(sock_connect=10)
            self._session = aiohttp.ClientSession(connector=connector, timeout=timeout, headers=self.headers)
            runtime.at_sweep_end(lambda: runtime.submit(self._session.close()).result())
        try:
            payload = {"model": self.name, **request}
            async with self._session.post(self.url, json=payload, proxy=self.proxy, allow_redirects=False) as response:
                body = await response.text(errors="replace")
        except aiohttp.ClientError as error:
            raise ProviderError(explain(error)) from error
        if response.status != 200:
            raise ProviderError(body, response.status, retry_after(response.headers, body))
        try:
            reply: dict[str, Any] = json.loads(body)
        except ValueError as error:
            raise ProviderError(f"the reply is not JSON: {body}", 502) from error
        return reply
