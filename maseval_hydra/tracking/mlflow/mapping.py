"""How a sweep, a job and a trial appear in MLflow."""

import json
import re
import shlex
from base64 import b64encode
from collections.abc import Mapping, Sequence
from sqlite3 import Row
from typing import Any

from maseval_hydra.config import REFERENCE, SWEEP_KEYS
from maseval_hydra.identity import digest
from maseval_hydra.records import Span, TrialRecord, Usage
from maseval_hydra.tracking.mlflow.store import JOB, SWEEP, Assessment, Run, Trace

SPAN_TYPES = {"agent": "AGENT", "model": "CHAT_MODEL", "tool": "TOOL", "delegation": "CHAIN"}
CONDITION = {"topology": "topology.name", "framework": "framework.name", "model": "model.id", "seed": "seed"}
NO_MODEL = "not a language model"
MAX_NAME, MAX_PREVIEW, MAX_VALUE = 250, 1000, 4000  # MLflow's limits

as_json = json.JSONEncoder(ensure_ascii=False).encode


def parent_run(sweep: Row, jobs: Sequence[Row], unfinished: str) -> Run:
    """`unfinished` is the status that it has if the sweep has not reached its end."""
    arguments, configs = shlex.join(json.loads(sweep["arguments"])), [json.loads(job["params"]) for job in jobs]
    shared = {key: value for key, value in configs[0].items() if all(c.get(key) == value for c in configs)}
    name = f"sweep {arguments.removeprefix('-m ')}".strip()
    tags = {"command": f"maseval-hydra {arguments}".strip(), JOB: ""} | json.loads(jobs[0]["tags"])
    tags |= _note(next((config for config in configs if _note(config)), {}))
    return _run(sweep, name, shared, tags, sweep["metrics"], unfinished, sweep["report"])


def child_run(sweep: Row, job: Row, parent_id: str, unfinished: str) -> Run:
    config = json.loads(job["params"])
    name = job["label"] + (f" ({NO_MODEL})" if _note(config) else "")
    tags = {JOB: job["id"], "mlflow.parentRunId": parent_id} | json.loads(job["tags"]) | _note(config)
    return _run(sweep, name, config, tags, job["metrics"], unfinished)


def _run(
    sweep: Row,
    name: str,
    config: Mapping[str, Any],
    tags: Mapping[str, str],
    measured: str | None,
    unfinished: str,
    report: str | None = None,
) -> Run:
    # A param cannot change, and these settings can, from one start of a sweep to the next.
    settings = {key: value for key, value in config.items() if key.partition(".")[0] in SWEEP_KEYS}
    params = {key: value for key, value in config.items() if key not in settings}
    name, metrics = _text(name, MAX_NAME), json.loads(measured) if measured else None
    all_graded = metrics and metrics.get("graded") == metrics.get("trials")
    ours = {SWEEP: sweep["id"], "mlflow.runName": name, "mlflow.runType": "genai_evaluate"}
    return Run(
        name,
        status=("FINISHED" if all_graded else "FAILED") if sweep["finished"] else unfinished,
        start_ms=int(sweep["started"] * 1000),
        end_ms=sweep["finished"] and int(sweep["finished"] * 1000),
        params=_strings(params),
        tags=_strings({**settings, **tags, **ours}),
        metrics=None if metrics is None else {_key(key): float(value) for key, value in metrics.items()},
        report=report,
    )


def trace(trace_id: str, record: TrialRecord, member: Row, config: Mapping[str, Any], run_id: str | None) -> Trace:
    task_id, usage = member["task_id"], record.usage
    # The UI pairs the traces of two runs by their request, so it names the task and nothing of the condition.
    request, response = f"{task_id}: {record.prompt}", record.answer or record.error or ""
    outcome = {"status": record.status, "passed": record.passed, "score": record.score}
    said = record.conversation[1:] or [{"role": "assistant", "content": record.answer}]
    root = Span("agent", task_id, "", None, record.start_ns, record.end_ns, error=record.error)
    about = {
        "mlflow.spanType": "WORKFLOW",
        "mlflow.message.format": "openai",
        "mlflow.spanInputs": {"messages": [{"role": "user", "content": record.prompt}]},
        "mlflow.spanOutputs": {"messages": said} if record.answer is not None else None,
    }
    spans = [_span(trace_id, 1, None, root, about | outcome | {"signals": record.signals or None})]
    for index, span in enumerate(record.spans):
        parent = 1 if span.parent is None else span.parent + 2
        spans.append(_span(trace_id, index + 2, parent, span, _attributes(span, usage.cost_usd is not None)))
    tags = {"task_id": task_id, "trial_id": record.trial_id, **outcome, **_note(config)}
    tags |= {name: config.get(key) for name, key in CONDITION.items()}
    tags |= {f"tags.{name}": value for name, value in json.loads(member["tags"]).items()}
    metadata = {
        "mlflow.trace_schema.version": "3",
        "mlflow.traceInputs": as_json(request)[:MAX_NAME],
        "mlflow.traceOutputs": as_json(response)[:MAX_NAME],
    }
    metered = any(_is_metered(span) for span in record.spans)
    return Trace(
        trace_id,
        _text(task_id, MAX_NAME),
        state="OK" if record.status == "ok" else "ERROR",
        start_ms=record.start_ns // 10**6,
        duration_ms=round(record.seconds * 1000),
        request=_text(request, MAX_PREVIEW),
        response=_text(response, MAX_PREVIEW),
        tokens=_tokens(usage) if metered else {},
        cost=_cost(usage) if metered else {},
        tags=_strings({name: value for name, value in tags.items() if value is not None}),
        metadata=metadata | ({"mlflow.sourceRun": run_id} if run_id else {}),
        assessments=_assessments(trace_id, record),
        spans=spans,
    )


def _assessments(trace_id: str, record: TrialRecord) -> list[Assessment]:
    """None of them names a source run, as the UI would then hide it in the other runs that share the trial."""
    return [
        Assessment(
            f"a-{digest(trace_id, index)}",
            _text(each.name or "evaluator", MAX_NAME),
            each.score if each.passed is None or each.score is None else each.passed,
            _text(each.reason),
            _strings({"score": each.score, "points": each.points}),
            record.end_ns // 10**6,
        )
        for index, each in enumerate(record.evaluations)
    ]


def _attributes(span: Span, priced: bool) -> dict[str, Any]:
    inputs, outputs = span.inputs, span.outputs
    attributes: dict[str, Any] = {"mlflow.spanType": SPAN_TYPES[span.kind], "agent": span.agent}
    if span.kind == "model" and isinstance(inputs, dict) and "messages" in inputs:
        attributes |= {"mlflow.message.format": "openai", "earlier_messages": inputs.get("kept")}
        inputs = {name: value for name, value in inputs.items() if name != "kept"}
        outputs = {"choices": [{"index": 0, "message": outputs}]} if isinstance(outputs, dict) else outputs
    if span.usage and _is_metered(span):
        attributes["mlflow.chat.tokenUsage"] = _tokens(span.usage)
        # MLflow would guess a cost for a named model without one, and would give a partial sum as the trace's.
        if priced:
            attributes |= {"mlflow.llm.model": span.name, "mlflow.llm.cost": _cost(span.usage)}
    elif span.usage and span.kind == "model":  # Under MLflow's own names, it would be added to the system's.
        attributes["usage"] = _tokens(span.usage) | _cost(span.usage)
    return attributes | {"mlflow.spanInputs": inputs, "mlflow.spanOutputs": outputs}


def _span(trace_id: str, number: int, parent: int | None, span: Span, attributes: Mapping[str, Any]) -> dict[str, Any]:
    def span_id(place: int) -> str:  # The UI takes a span's id to be unique among traces.
        return b64encode(raw[:4] + place.to_bytes(4)).decode()

    raw, end_ns = bytes.fromhex(trace_id.removeprefix("tr-")), max(span.end_ns, span.start_ns)
    failure = {"name": "exception", "time_unix_nano": end_ns, "attributes": {"exception.message": span.error}}
    attributes = {"mlflow.traceRequestId": trace_id, **attributes}
    return {
        "trace_id": b64encode(raw).decode(),
        "span_id": span_id(number),
        "parent_span_id": parent and span_id(parent),
        "name": _text(span.name if span.party in ("system", span.name) else f"{span.party}: {span.name}", MAX_NAME),
        "kind": "SPAN_KIND_INTERNAL",
        "start_time_unix_nano": span.start_ns,
        "end_time_unix_nano": end_ns,
        "events": [failure] if span.error else [],
        "status": {"code": "STATUS_CODE_ERROR" if span.error else "STATUS_CODE_OK", "message": span.error or ""},
        "attributes": {name: as_json(value) for name, value in attributes.items() if value is not None},
        "links": [],
    }


def _is_metered(span: Span) -> bool:
    return span.party == "system" and bool(span.usage and (span.usage.model_calls or span.usage.tokens))


def _tokens(usage: Usage) -> dict[str, int]:
    cached = {"cache_read_input_tokens": usage.cached_tokens, "cache_creation_input_tokens": usage.cache_write_tokens}
    tokens = {"input_tokens": usage.input_tokens, "output_tokens": usage.output_tokens, "total_tokens": usage.tokens}
    return tokens | {name: number for name, number in cached.items() if number}


def _cost(usage: Usage) -> dict[str, float]:
    if usage.cost_usd is None:
        return {}
    spent = usage.input_cost_usd or 0.0
    return {"input_cost": spent, "output_cost": usage.cost_usd - spent, "total_cost": usage.cost_usd}


def _note(config: Mapping[str, Any]) -> dict[str, str]:
    note = f"{REFERENCE} is {NO_MODEL}: it plays each task's worked solution"
    return {"note": note} if config.get("model.id") == REFERENCE else {}


def _strings(values: Mapping[str, Any]) -> dict[str, str]:
    return {_key(key): _text(v if isinstance(v, str) else as_json(v), MAX_VALUE) for key, v in values.items()}


def _key(name: str) -> str:
    return re.sub(r"[^\w .:-]|^\.", "_", name)[:MAX_NAME]


def _text(text: str, limit: int | None = None) -> str:
    """PostgreSQL refuses a null character."""
    return text[:limit].replace("\0", "\ufffd")
