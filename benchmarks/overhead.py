"""Print the prompt tokens and CPU time that each framework adds to a trial, as a Markdown table.

    python benchmarks/overhead.py [--trials N]

The reference model plays three calculator calls and an answer. What a framework adds is what it takes beyond `bare`.
"""

import argparse
import gc
import json
import re
import resource
import statistics
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from maseval_hydra import InputError, runtime
from maseval_hydra.frameworks.custom import ModelHandle, Tools
from maseval_hydra.models.gateway import Gateway
from maseval_hydra.models.governor import Governor
from maseval_hydra.records import Message, TrialRecord
from maseval_hydra.sweep.compose import compose, hydra_app
from maseval_hydra.sweep.plan import make_plan
from maseval_hydra.sweep.wallet import Wallet
from maseval_hydra.trial.run import run_trial

FRAMEWORKS = sorted(file.stem for file in (Path(__file__).parents[1] / "conf" / "framework").glob("*.yaml"))
STEPS = [{"tool": "calculator_calculate", "args": {"expression": e}} for e in ("90 + 24", "114 + 12", "126 / 3")]
TASK = {
    "prompt": "Three of us share 90 euros of food, 24 of drinks and a tip of 12. What does each pay?",
    "tools": ["calculator"],
    "evaluators": [{"type": "contains", "value": "42"}],
    "solution": [*STEPS, {"answer": "Each pays 42 euros."}],
}


def bare(prompt: str, tools: Tools, model: ModelHandle) -> str:
    """The least that an agent can be."""
    messages: list[Message] = [{"role": "user", "content": prompt}]
    while "tool_calls" in (reply := model.complete(messages, [tool.schema for tool in tools])):
        messages.append(reply)
        for call in reply["tool_calls"]:
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": tools.call(**call["function"])})
    return str(reply["content"])


def cpu_seconds() -> float:
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def prompt_tokens(record: TrialRecord) -> int:
    from litellm import token_counter

    total, messages, tools = 0, list[Any](), None
    for request in (span.inputs for span in record.spans if span.kind == "model"):
        news = json.loads(re.sub(r"call_[0-9a-f]{24}", "call", json.dumps(request["messages"])))  # Ids are random.
        messages, tools = messages[: request["kept"]] + news, request.get("tools", tools)
        total += token_counter("gpt-4", messages=messages, tools=tools or None)
    return total


def measure(trials: int, *chosen: str) -> tuple[int, float]:
    """A trial's prompt tokens, and its median CPU time in milliseconds."""
    overrides = [*chosen, "model=reference", "tasks.path=task.json"]
    with hydra_app(overrides) as app:
        [spec] = make_plan(compose(app, overrides, multirun=True)[1], overrides).jobs[0].trials
    gateway, spent = Gateway(Governor(Wallet(None, 0))), []
    record = run_trial(spec, gateway)  # The first one pays for imports.
    assert record and record.passed and record.usage.model_calls == 4, record
    gc.freeze()  # Or the frameworks measured later would pay to scan the modules of earlier ones.
    for _ in range(trials):
        start = cpu_seconds()
        run_trial(spec, gateway)
        spent.append(cpu_seconds() - start)
    return prompt_tokens(record), 1000 * statistics.median(spent)


def main(trials: int) -> None:
    Path("task.json").write_text(json.dumps([TASK]))
    least_tokens, least_ms = measure(trials, "framework=custom", "framework.agent._target_=__main__.bare")
    print("| framework | prompt tokens | added | CPU ms | added |\n| --- | ---: | ---: | ---: | ---: |")
    print(f"| none | {least_tokens:,} | | {least_ms:.1f} | |")
    for name in FRAMEWORKS:
        try:
            tokens, ms = measure(trials, f"framework={name}")
        except InputError:
            print(f"| `{name}` | not installed | | | |")
        else:
            print(f"| `{name}` | {tokens:,} | {tokens - least_tokens:,} | {ms:.1f} | {ms - least_ms:.1f} |", flush=True)
    runtime.close_all()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=30)
    with TemporaryDirectory() as folder, chdir(folder):
        main(parser.parse_args().trials)
