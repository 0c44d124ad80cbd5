"""A trace that another tool made, in OpenInference's or OpenTelemetry's attributes, as a TrialRecord."""

import json
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any

from maseval_hydra.config import ModelConfig
from maseval_hydra.environments.tools import as_text
from maseval_hydra.identity import digest
from maseval_hydra.models.prices import Rates
from maseval_hydra.models.replies import text_of
from maseval_hydra.records import Message, Span, TrialRecord, Usage

KINDS: dict[str, Any] = {"LLM": "model", "call_llm": "model", "chat": "model", "TOOL": "tool", "execute_tool": "tool"}
AGENT = "agent"
NO_PROMPT = "(The trace does not hold its prompt.)"


def record_of(data: Any, task_id: str) -> TrialRecord:
    """An ungraded record. The trace is a list of spans, each of which may be JSON text, or `{spans, final_output}`."""
    given = sorted(map(_parsed, data["spans"] if isinstance(data, dict) else data), key=lambda s: _ns(s["start_time"]))
    if not (steps := [step for step in map(_span, given) if step]):
        raise ValueError("it holds no model or tool span")
    calls = [step for step in steps if step.kind == "model"]
    asked = [m for call in calls for m in call.inputs["messages"] if m.get("role") == "user"]
    prompt = text_of(asked[0].get("content")) if asked else NO_PROMPT
    final = data.get("final_output") if isinstance(data, dict) else None
    answer = _last_word(steps) if final is None else as_text(final)
    start, end = _ns(given[0]["start_time"]), max(_ns(span["end_time"]) for span in given)
    return TrialRecord(
        trial_id=digest(data, task_id),
        task_id=task_id,
        prompt=prompt,
        status="grader_error",
        answer=answer,
        error="the trace has not been graded yet",
        start_ns=start,
        end_ns=end,
        seconds=(end - start) / 1e9,
        spans=[Span("agent", AGENT, AGENT, None, start, end, prompt, answer), *steps],
        conversation=[{"role": "user", "content": prompt}, {"role": "assistant", "content": answer}],
    )


def _span(given: dict[str, Any]) -> Span | None:
    attributes = given["attributes"]

    def first(*names: str) -> Any:
        return next((attributes[name] for name in names if attributes.get(name) is not None), None)

    if not (kind := KINDS.get(first("openinference.span.kind", "gen_ai.operation.name"))):
        return None
    span = Span(kind, "", AGENT, 0, _ns(given["start_time"]), _ns(given["end_time"]))
    if str((status := given.get("status") or {}).get("status_code")).lower().endswith("error"):
        span.error = status.get("description") or "error"
    inputs = _parsed(first("input.value", "gen_ai.input.messages", "gen_ai.tool.args", "gen_ai.tool.call.arguments"))
    output = as_text(first("output.value", "gen_ai.output", "gen_ai.tool.call.result") or "")
    if kind == "tool":
        name = first("tool.name", "gen_ai.tool.name") or given["name"]
        return replace(span, name=name, inputs=inputs, outputs=output, usage=Usage(tool_calls=1))
    name = first("llm.model_name", "gen_ai.request.model") or "unknown"
    usage = Usage(
        model_calls=1,
        input_tokens=int(first("llm.token_count.prompt", "gen_ai.usage.input_tokens") or 0),
        cached_tokens=int(first("llm.token_count.prompt_details.cache_read") or 0),
        output_tokens=int(first("llm.token_count.completion", "gen_ai.usage.output_tokens") or 0),
    )
    reading, writing = first("gen_ai.usage.input_cost"), first("gen_ai.usage.output_cost")
    if reading is None or writing is None:
        usage = Rates.of(ModelConfig(id=name)).price(usage)
    else:
        usage = replace(usage, input_cost_usd=float(reading), cost_usd=float(reading) + float(writing))
    reply = {"role": "assistant", "content": first("llm.output_messages.0.message.content") or output}
    return replace(span, name=name, inputs={"messages": _messages(inputs), "kept": 0}, outputs=reply, usage=usage)


def _messages(inputs: Any) -> list[Message]:
    messages = inputs.get("messages") if isinstance(inputs, dict) else inputs
    return [m for m in messages if isinstance(m, dict) and "role" in m] if isinstance(messages, list) else []


def _last_word(steps: list[Span]) -> str:
    """The answer of a trace that does not name one. One that ends on another tool's call has none."""
    last = steps[-1]
    if last.kind == "tool":
        return str(last.outputs) if last.name in ("final_answer", "final_output") else ""
    match _parsed(last.outputs["content"]):
        case [{"role": "assistant", **message}] | {"role": "assistant", **message}:
            return text_of(message.get("content"))
    return str(last.outputs["content"])


def _parsed(value: Any) -> Any:
    with suppress(TypeError, ValueError):
        return json.loads(value)
    return value


def _ns(moment: float | str) -> int:
    if isinstance(moment, str) and not moment.isdigit():
        return round(datetime.fromisoformat(moment).timestamp() * 1e6) * 1000
    return int(moment)
