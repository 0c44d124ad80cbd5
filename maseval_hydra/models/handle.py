"""The model as one agent, judge or simulated user holds it."""

import asyncio
from collections.abc import Sequence
from concurrent.futures import CancelledError, Future
from typing import Any

from maseval_hydra import runtime
from maseval_hydra.identity import digest
from maseval_hydra.meter import Scope
from maseval_hydra.models.gateway import Endpoint
from maseval_hydra.models.replies import parse_arguments, text_of
from maseval_hydra.models.transports import Transport
from maseval_hydra.records import Message


def derive_seed(seed: int, task_id: str, agent: str) -> int:
    return int(digest(seed, task_id, agent), 16) % 2**31


class Model:
    """Takes and gives OpenAI-shaped dicts. When the trial must end, a call raises `Stopped`."""

    def __init__(self, endpoint: Endpoint, scope: Scope, seed: int, transport: Transport | None = None) -> None:
        chosen = transport or endpoint.transport
        assert chosen, "the reference model is given its transport"
        self.id, self.seed = endpoint.id, seed
        self._endpoint, self._scope, self._transport = endpoint, scope, chosen
        self._last: tuple[list[Message], list[dict[str, Any]]] = ([], [])
        self._replies: dict[str, Message] = {}

    def complete(self, messages: Sequence[Message], tools: Sequence[dict[str, Any]] = (), **settings: Any) -> Message:
        """The assistant's next message: `content` is text, and each of any `tool_calls` has JSON text as arguments."""
        try:
            return self._submit(messages, tools, settings).result()
        except CancelledError:
            self._scope.meter.check()
            raise

    async def acomplete(
        self, messages: Sequence[Message], tools: Sequence[dict[str, Any]] = (), **settings: Any
    ) -> Message:
        """The same, from any event loop. A call that its caller gives up on is still answered and counted."""
        return await asyncio.shield(asyncio.wrap_future(self._submit(messages, tools, settings)))

    def _submit(
        self, messages: Sequence[Message], tools: Sequence[dict[str, Any]], settings: dict[str, Any]
    ) -> Future[Message]:
        meter = self._scope.meter
        meter.check()
        if self._scope.party == "system":
            meter.admit_call()
        request = {"messages": [self._restore(message) for message in messages], "seed": self.seed}
        request |= {name: value for name, value in settings.items() if value is not None}
        if tools:
            request["tools"] = list(tools)
        call = runtime.submit(self._call(request))
        meter.in_flight.add(call)
        call.add_done_callback(meter.in_flight.discard)
        return call

    async def _call(self, request: dict[str, Any]) -> Message:
        with self._scope.span("model", self.id, self._news(request)) as (_, span):
            reply = await self._endpoint.complete(request, self._scope, span, self._transport)
        if calls := reply.get("tool_calls"):
            self._replies[calls[0]["id"]] = reply
        return reply

    def _news(self, request: dict[str, Any]) -> dict[str, Any]:
        """What this request adds to the last one, so that a long trial is not stored as its square."""
        (before, offered), messages, tools = self._last, request["messages"], request.get("tools", [])
        self._last = messages, tools
        pairs = enumerate(zip(before, messages, strict=False))
        kept = next((i for i, (old, new) in pairs if old != new), min(len(before), len(messages)))
        return {"messages": messages[kept:], "kept": kept} | ({} if tools == offered else {"tools": tools})

    def _restore(self, message: Message) -> Message:
        """Give tool calls back the signed reasoning that frameworks drop, and arguments that any provider can parse."""
        content = message.get("content")
        if not isinstance(content, list) or all(block.get("type") == "text" for block in content):
            message = {**message, "content": text_of(content)}
        if not (calls := message.get("tool_calls")):
            # A model may reply with nothing, but Anthropic and Gemini refuse such a turn when it comes back.
            is_empty = message["role"] in ("assistant", "user") and not message["content"]
            return {**message, "content": "(nothing)"} if is_empty else message
        original = self._replies.get(calls[0].get("id"), message)
        # Some servers number their calls from 0 in every reply, so an equal id alone proves nothing.
        if _gist(original) == _gist(message):
            message = original
        calls = [
            call
            if _gist({"tool_calls": [call]})[0][1]
            else {**call, "function": {**call["function"], "arguments": "{}"}}
            for call in message["tool_calls"]
        ]
        return {**message, "content": message["content"] or None, "tool_calls": calls}


def _gist(message: Message) -> list[tuple[str, dict[str, Any]]]:
    functions = (call["function"] for call in message["tool_calls"])
    return [(function["name"], parse_arguments(function["arguments"]) or {}) for function in functions]
