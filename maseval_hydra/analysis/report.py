"""One self-contained HTML page for a comparison."""

import math
from collections import Counter, defaultdict
from functools import cache
from itertools import compress
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from maseval_hydra.analysis import tables, wording
from maseval_hydra.analysis.compare import Comparison
from maseval_hydra.analysis.conditions import Condition, frontier
from maseval_hydra.tracking.filters import cells

LONGEST_TEXT = 1000
SIGNS = {
    "limit": "limit reached",
    "agent_error": "crashed",
    "repeated_calls": "repeated identical calls",
    "never_delegated": "never delegated",
    "invalid_tool_calls": "invalid tool calls",
    "no_tools_used": "answered without the tools",
}
Trial = dict[str, Any]


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "default": str}
    return environment.get_template("report.html")


def render(frame: pd.DataFrame, comparison: Comparison) -> str:
    """The page. `comparison` must have been made from this very `frame`."""
    names = ("task_id", "seed", "status", "passed", "answer", "error", "agents", "evaluations", "signals")
    columns = {name: cells(frame, name) for name in names} | {"task_id": comparison.task_of_row}
    conditions = comparison.conditions
    trials = [[{name: columns[name][row] for name in names} for row in each.tally.rows] for each in conditions]
    labels = [each.label for each in conditions]
    limits = [abs(limit) for pair in comparison.comparisons for limit in pair.interval or ()]
    return _template().render(
        comparison=comparison,
        wording=wording,
        quality=list(zip(labels, tables.quality(conditions), strict=True)),
        spend=list(zip(labels, tables.spend(conditions), strict=True)),
        reach=math.ceil(10 * max(limits, default=1)) / 10,
        plot=_plot(conditions),
        agents=[(name, row) for name, own in zip(labels, trials, strict=True) for row in _agents(own)],
        causes=list(zip(labels, _causes(trials), strict=True)),
        grid={"conditions": labels, "tasks": _grid(trials)},
    )


def _plot(conditions: list[Condition]) -> dict[str, Any] | None:
    """Pass rate against dollars, or against tokens when nothing has a price."""
    priced = any(each.cost_per_trial for each in conditions)
    spend = "cost_per_trial" if priced else "tokens_per_trial"
    dots = [
        {"number": number, "of": each, "x": getattr(each, spend), "frontier": mark}
        for number, (each, mark) in enumerate(zip(conditions, frontier(conditions, spend), strict=True), 1)
    ]
    drawn = [each.rated and getattr(each, spend) is not None for each in conditions]
    shown = list(compress(dots, drawn))
    if not (most := max((dot["x"] for dot in shown), default=0)):
        return None
    step = next(size for n in (1, 2, 5, 10) if (size := n * 10 ** math.floor(math.log10(most / 5))) >= most / 5)
    ticks = [step * n for n in range(math.floor(most / step) + 2)]
    return {
        "priced": priced,
        "ticks": ticks,
        "dots": shown,
        "line": sorted((dot for dot in shown if dot["frontier"]), key=lambda dot: dot["x"]),
        "missing": [each.label for each, seen in zip(conditions, drawn, strict=True) if not seen],
    }


def _agents(trials: list[Trial]) -> list[dict[str, str]]:
    totals: dict[str, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for trial in trials:
        for agent, usage in (trial["agents"] or {}).items():
            for name in ("model_calls", "tool_calls", "input_tokens", "output_tokens"):
                totals[agent][name] += usage.get(name) or 0
            totals[agent]["cost_usd"] += math.nan if usage.get("cost_usd") is None else usage["cost_usd"]
    tokens = {agent: usage["input_tokens"] + usage["output_tokens"] for agent, usage in totals.items()}
    return [
        {"agent": agent}
        | {name.replace("_", " "): wording.amount(value) for name, value in totals[agent].items() if name != "cost_usd"}
        | {
            "cost": wording.dollars(None if math.isnan(cost := totals[agent]["cost_usd"]) else cost),
            "share of tokens": f"{tokens[agent] / (sum(tokens.values()) or 1):.2f}",
        }
        for agent in sorted(tokens, key=lambda agent: -tokens[agent])
    ]


def _signs(trial: Trial) -> list[str]:
    return [SIGNS[sign] for sign in (trial["status"], *(trial["signals"] or ())) if sign in SIGNS]


def _causes(trials: list[list[Trial]]) -> tables.Rows:
    counts = []
    for own in trials:
        failed = [_signs(trial) or ["none of these"] for trial in own if trial["passed"] == 0]
        counts.append(Counter(sign for signs in failed for sign in signs) + Counter(failed=len(failed)))
    return [{name: f"{own[name]:,}" for name in ("failed", *SIGNS.values(), "none of these")} for own in counts]


def _grid(trials: list[list[Trial]]) -> list[tuple[str, dict[int, list[Trial]]]]:
    """For each task, its trials under each condition. The page draws a screenful at a time from this."""
    tasks: dict[str, dict[int, list[Trial]]] = defaultdict(lambda: defaultdict(list))
    for index, own in enumerate(trials):
        for trial in own:
            shown = {
                "seed": _clip(trial["seed"]),
                "passed": None if trial["passed"] is None else bool(trial["passed"]),
                "status": trial["status"],
                "signs": _signs(trial),
                "answer": _clip(trial["answer"]),
                "error": _clip(trial["error"]),
                "failing": [
                    [_clip(each.get("name")), _clip(each.get("reason")), each.get("points") == 0]
                    for each in trial["evaluations"] or ()
                    if not each.get("passed")
                ],
            }
            tasks[trial["task_id"]][index].append(shown)
    return list(tasks.items())


def _clip(value: Any) -> str:
    text, half = "" if value is None else str(value), LONGEST_TEXT // 2
    if len(text) <= LONGEST_TEXT:
        return text
    return f"{text[:half]}\n[{len(text) - LONGEST_TEXT:,} characters left out]\n{text[-half:]}"
