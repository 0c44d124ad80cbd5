"""One trial, laid out for the terminal."""

import json
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from rich.console import Console, ConsoleOptions, Group, RenderableType
from rich.table import Table
from rich.text import Text

from maseval_hydra.analysis.cases import MARKS
from maseval_hydra.config import REFERENCE
from maseval_hydra.records import JUDGE, USER, Span, TrialRecord
from maseval_hydra.terminal import plain

EXCERPT = 1200


@dataclass(frozen=True)
class Indented:
    """rich's Padding would also fill each line with spaces."""

    text: Text
    columns: int

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Text]:
        for line in self.text.wrap(console, max(20, options.max_width - self.columns)):
            line.rstrip()
            yield Text(" " * self.columns) + line


def transcript(row: Any, record: TrialRecord, full: bool) -> Group:
    model = f"{REFERENCE} (not a language model)" if row["model"] == REFERENCE else row["model"]
    outcome = {True: "passed", False: "failed", None: "not graded"}[record.passed]
    score = "" if record.score is None else f", score {record.score:.2f}"
    children: defaultdict[int | None, list[tuple[int, Span]]] = defaultdict(list)
    for number, span in enumerate(record.spans):
        children[span.parent].append((number, span))

    def line(depth: int, label: str, text: Any, style: str) -> RenderableType:
        body = text if isinstance(text, str) else json.dumps(text, ensure_ascii=False)
        if not full and len(body) > EXCERPT:
            body = f"{body[:EXCERPT]} ... ({len(body) - EXCERPT:,} more characters with --full)"
        return Indented(Text.assemble((plain(label), style), " ", plain(body).strip()), 2 * depth)

    def steps(parent: int | None, depth: int) -> Iterator[RenderableType]:
        for number, span in children[parent]:
            if span.kind == "agent":
                yield line(depth, f"{span.name} is asked:", span.inputs, "bold cyan")
                yield from steps(number, depth + 1)
                if span.outputs is not None:
                    yield line(depth, f"{span.name} answers:", span.outputs, "bold cyan")
            elif span.kind == "delegation" and children[number]:
                yield from steps(number, depth)
            elif span.kind == "model":
                for message in span.inputs["messages"] if full else []:
                    yield line(depth, f"sent as {message['role']}:", message.get("content") or message, "dim")
                said = (span.outputs or {}).get("content")
                repeated = parent is not None and said == record.spans[parent].outputs
                if said and (full or (span.party != JUDGE and not repeated)):
                    yield line(depth, f"{span.agent} says:", said, "magenta")
            else:
                yield line(depth, f"calls {span.name}", span.inputs, "blue")
                if span.outputs is not None:
                    yield line(depth + 1, "->", span.outputs, "red" if span.error else "blue")
            if span.error and span.outputs is None and span.kind in ("model", "tool"):
                yield line(depth, "stopped:", span.error, "red")

    def evaluations() -> Iterator[RenderableType]:
        for found in record.evaluations:
            word, style = MARKS[found.passed]
            points = f"{found.points * (found.score or 0):.3g} of {found.points:g}" if found.points else "no points"
            yield line(0, word, f"{found.name} ({points}): {found.reason}", style)

    head = [
        line(0, record.task_id, f"{row['topology']}, {row['framework']}, {model}, seed {row['seed']}", "bold"),
        line(0, f"{record.status}:", f"{outcome}{score}, {record.seconds:.1f} s", "green" if record.passed else "red"),
        *([line(0, "error:", record.error, "red")] if record.error else []),
        *([line(0, "not applied:", ", ".join(record.not_applied), "yellow")] if record.not_applied else []),
    ]
    return Group(*head, "", *steps(None, 0), "", *evaluations(), "", _usage(record))


def _usage(record: TrialRecord) -> Table:
    table = Table(box=None, pad_edge=False)
    table.add_column("agent", overflow="fold")
    for heading in ("calls", "tools", "input", "cached", "output", "reasoning", "cost"):
        table.add_column(heading, justify="right", no_wrap=True)
    total = [("all agents", record.usage)] if len(record.agents) > 1 else []
    others = [(f"({party})", usage) for party in (USER, JUDGE) if (usage := record.usage_of(party)).model_calls]
    for name, u in [*record.agents.items(), *total, *others]:
        counts = u.model_calls, u.tool_calls, u.input_tokens, u.cached_tokens, u.output_tokens, u.reasoning_tokens
        table.add_row(
            plain(name), *(f"{n:,}" for n in counts), "unknown" if u.cost_usd is None else f"${u.cost_usd:.4f}"
        )
    return table
