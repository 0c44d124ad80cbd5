"""Tool calling for a small model: tools and past calls become text, and a grammar allows only a well-formed call."""

import json
import uuid
from typing import Any

from maseval_hydra.errors import ProviderError

Json = dict[str, Any]

# Small models given the choice of free text seldom call a tool, so answering is offered as one more call.
ANSWER = {
    "name": "give_final_answer",
    "description": "Ends your work and gives your answer. Use it once the task is done.",
    "parameters": {"type": "object", "properties": {"answer": {"type": "string"}}, "required": ["answer"]},
}
HOW_TO_CALL = (
    'Each of your replies is one tool call, written as {"name": TOOL, "arguments": {...}}. '
    "Its result comes in the next message. Get facts from the tools and do not guess them."
)
# Free white space lets a model pad for ever; `lenient` passes over keywords that a grammar cannot express.
LAYOUT = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": ", "lenient": True}


def dumps(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def unsupported(parameter: str) -> ProviderError:
    return ProviderError(f"local model does not support the parameter {parameter!r}", 400)


def offered(request: Json) -> list[Json]:
    """The functions of which the reply must call one."""
    functions = [tool["function"] for tool in request.get("tools") or []]
    choice = request.get("tool_choice") or "auto"
    if not functions or choice == "none":
        return []
    if isinstance(choice, dict):
        functions = [function for function in functions if function["name"] == choice["function"]["name"]]
    if not functions or (isinstance(choice, str) and choice not in ("auto", "required")):
        raise unsupported("tool_choice")
    return [*functions, ANSWER] if choice == "auto" else functions


def reply_schema(request: Json) -> Json | None:
    wanted = request.get("response_format") or {"type": "text"}
    if wanted["type"] == "text":
        return None
    if wanted["type"] not in ("json_schema", "json_object") or offered(request):
        raise unsupported("response_format")
    schema: Json = wanted.get("json_schema", {}).get("schema", {"type": "object"})
    return schema


def as_text(message: Json) -> str:
    calls = [call["function"] for call in message.get("tool_calls") or []]
    lines = [f'{{"name": {dumps(call["name"])}, "arguments": {call["arguments"]}}}' for call in calls]
    text = "\n".join(filter(None, [message.get("content"), *lines]))
    return f"Tool result:\n{text}" if message["role"] == "tool" else text


def describes(text: str, function: Json) -> bool:
    names = (function.get("parameters") or {}).get("properties", {})
    return all(part in text for part in (f"{function['name']}: {function.get('description')}", *names))


def messages(request: Json) -> list[dict[str, str]]:
    """At most one system message, then user and assistant text by turns, which every chat template accepts."""
    system: list[str] = []
    turns: list[dict[str, str]] = []
    for message in request["messages"]:
        role = "assistant" if message["role"] == "assistant" else "user"
        if message["role"] in ("system", "developer"):
            system.append(as_text(message))
        elif turns and turns[-1]["role"] == role:
            turns[-1]["content"] += f"\n\n{as_text(message)}"
        else:
            turns.append({"role": role, "content": as_text(message)})
    if functions := offered(request):
        # Reading is slow on a CPU, so a tool that the framework's own prompt lists is not listed again.
        unlisted = [dumps(function) for function in functions if not describes("\n".join(system), function)]
        system += ["\n".join(["Your tools:", *unlisted]), HOW_TO_CALL] if unlisted else [HOW_TO_CALL]
    if (schema := reply_schema(request)) is not None:
        system.append(f"Reply with JSON that fits this schema: {dumps(schema)}")
    return [{"role": "system", "content": "\n\n".join(system)}, *turns] if system else turns


def json_rule(schema: Json) -> str:
    closed = {"additionalProperties": False} if "properties" in schema else {}
    return "%json " + dumps({**closed, **schema, "x-guidance": LAYOUT})


def grammar(request: Json) -> str | None:
    """In llguidance's Lark. Each schema is a rule of its own, so that its `$ref`s still resolve."""
    if (schema := reply_schema(request)) is not None:
        return f"start: {json_rule(schema)}"
    calls, rules = [], []
    for index, function in enumerate(offered(request)):
        opening = f'{{"name": {dumps(function["name"])}, "arguments": '
        calls.append(f'{dumps(opening)} arguments{index} "}}"')
        parameters = {"type": "object", "properties": {}, **(function.get("parameters") or {})}
        rules.append(f"arguments{index}: {json_rule(parameters)}")
    return "\n".join([f"start: {' | '.join(calls)}", *rules]) if calls else None


def stops(request: Json) -> list[str]:
    stop = request.get("stop") or []
    return [text for text in ([stop] if isinstance(stop, str) else stop) if text]


def choice(request: Json, text: str, cut_short: bool) -> Json:
    """What the model wrote, as an OpenAI choice. A call that was cut short stays text."""
    if (functions := offered(request)) and not cut_short:
        call = json.loads(text)
        if ANSWER not in functions or call["name"] != ANSWER["name"]:
            function = {"name": call["name"], "arguments": dumps(call["arguments"])}
            calls = [{"id": f"call_{uuid.uuid4().hex[:8]}", "type": "function", "function": function}]
            message = {"role": "assistant", "content": None, "tool_calls": calls}
            return {"index": 0, "message": message, "finish_reason": "tool_calls"}
        text = call["arguments"]["answer"]
    end = min((text.index(stop) for stop in stops(request) if stop in text), default=None)
    reason = "length" if cut_short and end is None else "stop"
    return {"index": 0, "message": {"role": "assistant", "content": text[:end]}, "finish_reason": reason}
