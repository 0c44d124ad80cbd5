"""Make every provider's reply the same shape, once."""

import json
import uuid
from typing import Any

from maseval_hydra.errors import ProviderError
from maseval_hydra.records import Message, Usage

# Providers reject a tool result whose call comes back without these.
OPAQUE = ("thinking_blocks", "reasoning_content", "reasoning_details", "reasoning_items", "provider_specific_fields")


def text_of(content: Any) -> str:
    """Content as text, whether it is text already or a list of blocks."""
    if not isinstance(content, list):
        return "" if content is None else str(content)
    return "".join(b if isinstance(b, str) else b.get("text") or "" for b in content if _is_text(b))


def _is_text(block: Any) -> bool:
    return isinstance(block, str) or block.get("type", "text") in ("text", "output_text", "input_text")


def parse_arguments(arguments: Any) -> dict[str, Any] | None:
    """A tool call's arguments, or None if they are not a JSON object."""
    try:
        parsed = json.loads(arguments.strip() or "{}") if isinstance(arguments, str) else arguments
    except (ValueError, RecursionError):
        return None
    return parsed if isinstance(parsed, dict) else None


def tool_call(name: str, arguments: Any, call_id: str | None = None) -> dict[str, Any]:
    text = arguments if isinstance(arguments, str) else json.dumps({} if arguments is None else arguments)
    call_id = call_id or f"call_{uuid.uuid4().hex[:24]}"
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": text}}


def read_reply(response: Any) -> tuple[Message, Usage]:
    """The assistant's message, with text content and well-formed tool calls, and the tokens as reported."""
    try:
        if response.get("error") and not response.get("choices"):
            raise ProviderError(json.dumps(response["error"]), 502)
        return _message((response["choices"] or [{}])[0].get("message") or {}), _usage(response.get("usage") or {})
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise ProviderError(f"the reply is not a chat completion: {response}", 502) from error


def _message(given: dict[str, Any]) -> Message:
    message: Message = {"role": "assistant", "content": text_of(given.get("content") or given.get("refusal"))}
    calls: dict[str, Any] = {}
    for call in given.get("tool_calls") or []:
        function, call_id = call["function"], call.get("id")
        made = tool_call(function.get("name") or "", function.get("arguments"), None if call_id in calls else call_id)
        calls[made["id"]] = made | {key: call[key] for key in ("extra_content", *OPAQUE) if call.get(key)}
    if calls:
        message["tool_calls"] = list(calls.values())
    kept = {key: value for key in OPAQUE if (value := given.get(key))}
    return message | {key: value for key, value in kept.items() if not isinstance(value, dict) or any(value.values())}


def _usage(given: dict[str, Any]) -> Usage:
    prompt, completion = given.get("prompt_tokens_details") or {}, given.get("completion_tokens_details") or {}
    read, written = int(given.get("prompt_tokens") or 0), int(given.get("completion_tokens") or 0)
    reasoning = int(completion.get("reasoning_tokens") or 0)
    if reasoning and given.get("total_tokens") == read + written + reasoning:  # Reported beside the output, not in it.
        written += reasoning
    return Usage(
        model_calls=1,
        input_tokens=read,
        cached_tokens=int(prompt.get("cached_tokens") or given.get("prompt_cache_hit_tokens") or 0),
        cache_write_tokens=int(given.get("cache_creation_input_tokens") or 0),
        output_tokens=written,
        reasoning_tokens=min(reasoning, written),
    )


def estimate_usage(request: dict[str, Any], reply: Message) -> Usage:
    """At four characters a token, for where nobody counted."""
    read = len(json.dumps([request["messages"], request.get("tools")])) // 4
    return Usage(model_calls=1, input_tokens=read, output_tokens=len(json.dumps(reply)) // 4)
