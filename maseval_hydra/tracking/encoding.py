"""A TrialRecord as the journal stores it: a summary row, and a compressed body. No key survives the way in."""

import json
import time
import zlib
from dataclasses import fields
from typing import Any

from maseval_hydra.records import JUDGE, USER, Evaluation, Span, TrialRecord, Usage
from maseval_hydra.secrets import redact

USAGE_COLUMNS = (
    "model_calls",
    "tool_calls",
    "input_tokens",
    "cached_tokens",
    "output_tokens",
    "reasoning_tokens",
    "cost_usd",
)


def dumps(data: Any) -> str:
    return json.dumps(redact(data), default=str)


def summary(record: TrialRecord) -> dict[str, Any]:
    def counts(usage: Usage) -> dict[str, Any]:
        return {name: getattr(usage, name) for name in USAGE_COLUMNS}

    same = ("trial_id", "grading_id", "pricing_id", "status", "passed", "score", "seconds", "error", "answer")
    return {
        **{name: redact(getattr(record, name)) for name in same},
        **counts(record.usage),
        "finished": time.time(),
        "judge_cost_usd": record.usage_of(JUDGE).cost_usd,
        "user_cost_usd": record.usage_of(USER).cost_usd,
        "signals": dumps(record.signals),
        "not_applied": dumps(record.not_applied),
        "agents": dumps({name: counts(usage) for name, usage in record.agents.items()}),
        "evaluations": dumps([vars(evaluation) for evaluation in record.evaluations]),
    }


def encode(record: TrialRecord) -> bytes:
    data = {field.name: getattr(record, field.name) for field in fields(record)}
    data["spans"] = [vars(span) | {"usage": span.usage and vars(span.usage)} for span in record.spans]
    data["evaluations"] = [vars(evaluation) for evaluation in record.evaluations]
    return zlib.compress(dumps(data).encode(), 1)


def decode(body: bytes) -> TrialRecord:
    data = json.loads(zlib.decompress(body))
    data["spans"] = [Span(**span | {"usage": span["usage"] and Usage(**span["usage"])}) for span in data["spans"]]
    data["evaluations"] = [Evaluation(**evaluation) for evaluation in data["evaluations"]]
    return TrialRecord(**data)
