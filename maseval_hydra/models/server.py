"""A loopback endpoint, for agents that reach their model by HTTP. Each key opens one agent's model and no other."""

import asyncio
import json
import secrets
import socket
import threading
import time
import uuid
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from aiohttp import web

from maseval_hydra import runtime
from maseval_hydra.errors import Stopped, explain
from maseval_hydra.models.handle import Model

Respond = Callable[[dict[str, Any]], Awaitable[web.Response]]
# Any other field, such as litellm's `api_base`, would let a request choose where the real key is sent.
SETTINGS = (
    "temperature", "top_p", "max_tokens", "max_completion_tokens", "stop", "tool_choice", "parallel_tool_calls",
    "response_format", "reasoning_effort", "presence_penalty", "frequency_penalty",
)  # fmt: skip

_open: dict[tuple[str, str], Respond] = {}
_starting = threading.Lock()


@contextmanager
def serving(path: str, respond: Respond) -> Iterator[tuple[str, str]]:
    """Answer POSTs to the path. Yields the server's address and a key that lasts as long as the block."""
    with _starting:
        address = _address()
    key = secrets.token_urlsafe(32)
    _open[path, key] = respond
    try:
        yield address, key
    finally:
        del _open[path, key]


@cache
def _address() -> str:
    listener = socket.create_server(("127.0.0.1", 0), backlog=1024)

    async def start() -> None:
        app = web.Application(client_max_size=256 << 20)
        app.router.add_post("/{path:.*}", _handle)
        await (runner := web.AppRunner(app, access_log=None)).setup()
        await web.SockSite(runner, listener, backlog=1024).start()

    runtime.submit(start()).result()
    return f"http://127.0.0.1:{listener.getsockname()[1]}"


async def _handle(http: web.Request) -> web.Response:
    key = http.headers.get("x-api-key") or http.headers.get("Authorization", "").removeprefix("Bearer ")
    if not (respond := _open.get((http.path, key))):
        return _refusal(401, "this key does not open this path; an agent's api_key is for POST /v1/chat/completions")
    try:
        return await respond(await http.json())
    except (Stopped, asyncio.CancelledError):
        # The reason stays here: a client that reads of a full context or an overload would try again.
        return _refusal(400, "the trial has ended")
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        return _refusal(400, f"the request is malformed: {explain(error)}")


def _refusal(status: int, message: str) -> web.Response:
    error = {"type": "error", "error": {"type": "invalid_request_error", "message": message}}
    return web.json_response(error, status=status)


def event_stream(events: Iterable[str]) -> web.Response:
    """The gateway has the whole reply before any of it is sent, so a stream comes all at once."""
    return web.Response(text="".join(f"{event}\n\n" for event in events), content_type="text/event-stream")


async def chat_completion(model: Model, request: dict[str, Any]) -> web.Response:
    """OpenAI's protocol. Tokens are counted by the meter, and shown to the client as 0."""
    settings = {name: request.get(name) for name in SETTINGS}
    reply = await model.acomplete(request["messages"], request.get("tools") or (), **settings)
    calls = reply.get("tool_calls", [])
    choice = {"index": 0, "finish_reason": "tool_calls" if calls else "stop"}
    usage = {"prompt_tokens": 0, "completion_tokens": 0, "total_tokens": 0}
    body = {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": int(time.time()), "model": model.id, "usage": usage}
    if not request.get("stream"):
        return web.json_response(body | {"object": "chat.completion", "choices": [choice | {"message": reply}]})
    delta = reply | ({"tool_calls": [call | {"index": i} for i, call in enumerate(calls)]} if calls else {})
    choices = [choice | {"delta": delta, "finish_reason": None}, choice | {"delta": {}}]
    chunks = [json.dumps(body | {"object": "chat.completion.chunk", "choices": [part]}) for part in choices]
    return event_stream(f"data: {chunk}" for chunk in [*chunks, "[DONE]"])
