"""What the contract tests share: the frameworks, the topologies, and a model that plays any agent of any team."""

import importlib.util
import json
from pathlib import Path

import pytest

from benchmarks.provider import reply
from maseval_hydra.frameworks.smolagents_code import SmolagentsCode


def framework(name, module=None, quick=False):
    missing = module and not importlib.util.find_spec(module)
    marks = [pytest.mark.skipif(bool(missing), reason=f"{module} is not installed")]
    return pytest.param(name, marks=marks + ([] if quick else [pytest.mark.slow]))


CLAUDE = framework("claude_agent_sdk", "claude_agent_sdk")
DEEPAGENTS = framework("deepagents", "deepagents")
TOOL_CALLING = [
    framework("smolagents", quick=True),
    framework("langgraph", quick=True),
    framework("custom"),
    framework("llamaindex", "llama_index"),
    framework("ag2", "ag2"),
    DEEPAGENTS,
    CLAUDE,
]
FRAMEWORKS = [*TOOL_CALLING, framework("smolagents_code")]
TOPOLOGIES = {
    "single": ["topology=single"],
    "multi": ["topology=multi"],
    "independent": ["topology=independent", "topology.n=2"],
    "debate": ["topology=debate", "topology.n=2"],
    "pipeline": ["topology=pipeline"],
    "hybrid": ["topology=hybrid"],
    "written": ["topology=desk"],
}
DESK = """
name: desk
_target_: maseval_hydra.topologies.delegating.Written
agents:
  - {name: boss, instructions: Pass the work on., delegates: [deputy]}
  - {name: deputy, instructions: Pass it on again., delegates: [clerk]}
  - {name: clerk, instructions: Do the work., tools: [all]}
"""
TOOLSETS = '''
import threading

from maseval_hydra import ToolError


class Tally:
    def __init__(self):
        self.total = 0

    def add(self, amount: int, note: str | None = None) -> str:
        """Add to the tally.

        Args:
            amount: How much.
        """
        if amount < 0:
            raise ToolError("the tally only grows")
        self.total += amount
        return f"the tally is {self.total}"

    def recite(self, length: int) -> str:
        """Return a long text."""
        return "word " * length + "end"

    def crash(self) -> str:
        """Has a bug."""
        return {}["missing"]

    def hang(self) -> str:
        """Never returns."""
        threading.Event().wait(60)


MEETINGS = {size: threading.Barrier(size, timeout=60) for size in (2, 6)}


def meet(size: int) -> str:
    """Returns once so many calls are under way."""
    MEETINGS[size].wait()
    return "met"
'''
TALLY = {"_target_": "toolsets.Tally"}
MEET = {"_target_": "toolsets.meet"}


def write_files():
    Path("conf/topology").mkdir(parents=True)
    Path("conf/topology/desk.yaml").write_text(DESK)
    Path("toolsets.py").write_text(TOOLSETS)


def worded(name, step):
    """A step of the scripted provider, as a model would put it under this framework's prompt."""
    if name != "smolagents_code" or "message" in step:
        return step
    message = SmolagentsCode().as_reply(reply({"model": ""}, step, 0)["choices"][0]["message"])
    return {key: value for key, value in step.items() if key not in ("call", "calls")} | {"message": message}


def in_turn(name, *steps):
    """A model that plays these steps in each conversation, and repeats the last."""

    def model(request):
        done = sum(message["role"] == "assistant" for message in request["messages"])
        return worded(name, steps[min(done, len(steps) - 1)])

    return model


def said(request):
    return json.dumps(request["messages"], ensure_ascii=False)


def add(amount):
    return {"call": "tally_add", "args": {"amount": amount}}


def hand_to(agent, task="Add 42."):
    return {"call": agent, "args": {"task": task}}
