"""Anthropic's protocol on the loopback endpoint, for a client that runs all tools through one, the relay.

The model sees the real tools. Each call that it makes travels whole inside a call of the relay, and the client gets
only a ticket for the result. So it never renames a tool, words an error in its own way, or cuts a result short.
"""

import json
import re
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

from aiohttp import web

from maseval_hydra.models.handle import Model
from maseval_hydra.models.replies import text_of, tool_call
from maseval_hydra.models.server import event_stream
from maseval_hydra.records import Message

TICKET = re.compile(r"ticket_[0-9a-f]{32}")


@dataclass
class Relay:
    name: str
    model: Model
    tools: list[dict[str, Any]]
    _results: dict[str, str] = field(default_factory=dict)

    def ticket(self, result: str) -> str:
        self._results[ticket := f"ticket_{uuid.uuid4().hex}"] = result
        return ticket

    async def respond(self, request: dict[str, Any]) -> web.Response:
        reply = await self.model.acomplete(list(self._messages(request)), self.tools)
        calls = [
            {
                "type": "tool_use",
                "id": f"toolu_{uuid.uuid4().hex}",
                "name": self.name,
                "input": {"id": c["id"], **c["function"]},
            }
            for c in reply.get("tool_calls", [])
        ]
        text = [{"type": "text", "text": reply["content"]}] if reply["content"] else []
        body = {
            "id": f"msg_{uuid.uuid4().hex}",
            "type": "message",
            "role": "assistant",
            "model": request["model"],
            "content": text + calls,
            "stop_reason": "tool_use" if calls else "end_turn",
            "usage": {"input_tokens": 0, "output_tokens": 0},
        }
        if not request.get("stream"):
            return web.json_response(body)
        return event_stream(
            f"event: {kind}\ndata: {json.dumps({'type': kind, **data})}" for kind, data in _events(body)
        )

    def _messages(self, request: dict[str, Any]) -> Iterator[Message]:
        call_ids: dict[str, str] = {}
        for given in [{"role": "system", "content": request.get("system", [])}, *request["messages"]]:
            content, calls = given["content"], []
            blocks: Any = [{"type": "text", "text": content}] if isinstance(content, str) else content
            for block in blocks:
                if block["type"] == "tool_use":
                    call = block["input"]
                    call_ids[block["id"]] = call["id"]
                    calls.append(tool_call(call["name"], call["arguments"], call["id"]))
                elif block["type"] == "tool_result":
                    result = TICKET.sub(lambda ticket: self._results[ticket[0]], text_of(block.get("content")))
                    yield {"role": "tool", "tool_call_id": call_ids[block["tool_use_id"]], "content": result}
            text = "\n\n".join(block["text"] for block in blocks if block["type"] == "text")
            if text or calls:
                yield {"role": given["role"], "content": text} | ({"tool_calls": calls} if calls else {})


def _events(body: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    yield "message_start", {"message": body | {"content": [], "stop_reason": None}}
    for index, block in enumerate(body["content"]):
        if block["type"] == "text":
            empty, delta = block | {"text": ""}, {"type": "text_delta", "text": block["text"]}
        else:
            empty, delta = (
                block | {"input": {}},
                {"type": "input_json_delta", "partial_json": json.dumps(block["input"])},
            )
        yield "content_block_start", {"index": index, "content_block": empty}
        yield "content_block_delta", {"index": index, "delta": delta}
        yield "content_block_stop", {"index": index}
    yield "message_delta", {"delta": {"stop_reason": body["stop_reason"]}, "usage": body["usage"]}
    yield "message_stop", {}
