"""The gateway: every model call passes here to be paced, retried, counted and priced."""

import asyncio
import random
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from maseval_hydra.config import REFERENCE, ModelConfig
from maseval_hydra.errors import ProviderError
from maseval_hydra.meter import Meter, Scope
from maseval_hydra.models.governor import Gate, Outcome
from maseval_hydra.models.prices import Rates
from maseval_hydra.models.replies import estimate_usage, read_reply
from maseval_hydra.models.transports import OUR_SIDE, Transport, api_key, transport_for
from maseval_hydra.records import Message, Span, Usage
from maseval_hydra.secrets import MASK, redact, without_secrets

LONGEST_WAIT = 300
TRANSIENT = (408, 409, 425, 429)
OPTIONAL = ("seed", "temperature", "stop", "tool_choice", "response_format", "parallel_tool_calls")
UNSUPPORTED = re.compile(
    r"unsupported|not support|unrecognized|unknown|not permitted|not allowed|may not|may only|deprecated", re.I
)
OVERFLOW = re.compile(
    r"context.?(length|window|size|limit)|(prompt|input) is too long|request_too_large"
    r"|exceeds the maximum number of tokens",
    re.I,
)
NO_MODEL = re.compile(
    r"model.?not.?found|(invalid|unknown|not a valid) model|model\b.{0,120}\b(not found|not exist)", re.I
)
NO_ACCESS = re.compile(
    r"api.?key.{0,20}(not valid|invalid|expired)|insufficient_quota|credit balance is too low|API usage limits", re.I
)


class Endpoint:
    """One configured model, shared by the trials of a process."""

    def __init__(self, config: ModelConfig, governor: Gate) -> None:
        self.config, self.governor, self.id = config, governor, config.id or ""
        self.rates = Rates.of(config)
        self.transport = None if self.id == REFERENCE else transport_for(config)
        self.service = f"{self.id} {without_secrets(config.api_base or '')} {config.api_key_env}"
        settings = {"temperature": config.temperature, "max_tokens": config.max_tokens, **config.params}
        self.settings = {name: value for name, value in settings.items() if value is not None}
        self.refused: set[str] = set()

    async def complete(self, request: dict[str, Any], scope: Scope, span: Span, transport: Transport) -> Message:
        """Send until answered or out of retries. The span gets the settings really sent, the reply and its usage."""
        meter, attempt = scope.meter, 0
        span.usage = None if self.rates.known else Usage(input_cost_usd=None, cost_usd=None)
        while True:
            sent = self._applicable(request, meter)
            span.inputs["settings"] = {key: value for key, value in sent.items() if key not in ("messages", "tools")}
            try:
                return await self._attempt(sent, scope, span, transport, attempt)
            except ProviderError as error:
                if setting := self._refused_setting(error, sent):
                    self.refused.add(setting)
                    continue
                if error.status in (400, 413, 422) and OVERFLOW.search(str(error)):
                    meter.stop("limit" if scope.party == "system" else "provider_error", self._word(error))
                if self._is_last(error, attempt):
                    meter.stop("provider_error", self._word(error, attempt))
                pause = max(error.retry_after or 0, min(30, 0.5 * 2**attempt)) * random.uniform(1, 1.5)
            with meter.clock.during(waiting=1):
                await asyncio.sleep(pause)
            attempt += 1

    async def _attempt(self, sent: dict[str, Any], scope: Scope, span: Span, via: Transport, attempt: int) -> Message:
        meter, outcome = scope.meter, Outcome()
        with meter.clock.during(waiting=1):
            refusal = await self.governor.admit(self.service, via.max_in_flight, attempt > 0)
        if refusal:
            meter.stop(*refusal)
        try:
            if meter.stopped and meter.stopped.status != "limit":  # A limit lets the calls that it admitted finish.
                meter.check()
            with meter.clock.during(working=scope.party == "system"):
                reply, usage = read_reply(await self._send(sent, via))
            span.outputs, span.usage = reply, self.rates.price(usage)
            # Limits and the budget must hold even where the provider counts nothing.
            charged = span.usage if usage.tokens else self.rates.price(estimate_usage(sent, reply))
            if scope.party == "system":
                meter.charge(charged.tokens, charged.cost_usd or 0)
            outcome = Outcome(charged)
            return reply
        except ProviderError as error:
            outcome = Outcome(throttled=error.status == 429)
            if error.status in (401, 402) or NO_ACCESS.search(str(error)):
                outcome = replace(outcome, fatal=self._word(error))
            elif error.status in (403, 404) or NO_MODEL.search(str(error)):
                outcome = replace(outcome, fatal_if_new=self._word(error))
            elif error.status is None and self._is_last(error, attempt):
                outcome = replace(outcome, fatal_if_new=self._word(error, attempt))
            raise
        finally:
            await self.governor.settle(self.service, attempt > 0, meter.trial_id, outcome)

    async def _send(self, request: dict[str, Any], transport: Transport) -> dict[str, Any]:
        try:
            async with asyncio.timeout(self.config.timeout):
                return await transport.send(request)
        except TimeoutError:
            raise ProviderError(f"no reply within the model's timeout of {self.config.timeout:g} s", 408) from None

    def _is_last(self, error: ProviderError, attempt: int) -> bool:
        transient = error.status is None or error.status in TRANSIENT or error.status >= 500
        hopeless = (error.retry_after or 0) > LONGEST_WAIT or NO_ACCESS.search(str(error))
        return not transient or bool(hopeless) or attempt >= self.config.retries

    def _refused_setting(self, error: ProviderError, sent: dict[str, Any]) -> str | None:
        if error.status not in (400, 422) or not UNSUPPORTED.search(text := str(error)):
            return None
        if "max_tokens" in sent and "max_completion_tokens" in text:
            return "max_tokens"
        named = [
            (found.start(), name) for name in OPTIONAL if name in sent and (found := re.search(rf"\b{name}\b", text))
        ]
        return min(named)[1] if named else None

    def _applicable(self, request: dict[str, Any], meter: Meter) -> dict[str, Any]:
        sent = request | self.settings
        for name in self.refused & sent.keys():
            value = sent.pop(name)
            if name == "max_tokens":  # OpenAI's reasoning models know it by another name.
                sent["max_completion_tokens"] = value
            else:
                meter.not_applied.add(f"{name} ({self.id})")
        return sent

    def _word(self, error: ProviderError, attempt: int = 0) -> str:
        text = redact(str(error))
        if self.transport and (key := api_key(self.config)):  # Even one too short to be masked everywhere.
            text = re.sub(rf"(?<!\w){re.escape(key)}(?!\w)", MASK, text)
        what = {None: "could not be reached", OUR_SIDE: "failed"}.get(error.status, f"answered {error.status}")
        return f"{self.id} {what}{f' after {attempt + 1} attempts' if attempt else ''}: {' '.join(text.split())[:500]}"


class Gateway:
    """The endpoints of one sweep in one process."""

    def __init__(self, governor: Gate) -> None:
        self.governor = governor
        self._endpoints: dict[str, Endpoint] = {}

    def endpoint(self, config: ModelConfig) -> Endpoint:
        key = config.model_dump_json()
        return self._endpoints.get(key) or self._endpoints.setdefault(key, Endpoint(config, self.governor))

    def prepare(self, config: ModelConfig, tell: Callable[[str], None]) -> None:
        if transport := self.endpoint(config).transport:
            transport.prepare(tell)
