import threading
from pathlib import Path

import pytest

from benchmarks.provider import plan
from tests.conftest import trials, wait_until, write_tasks

TOOLS = '''
import asyncio, time
from dataclasses import dataclass, field
from maseval_hydra import ToolError

def doze(text: str) -> str:
    """Never wakes."""
    time.sleep(1000)

def spin(text: str) -> str:
    """Never ends."""
    while True:
        pass

async def later(json: str) -> dict:
    """Answers from a coroutine."""
    await asyncio.sleep(0)
    return {"got": json}

@dataclass
class Notes:
    items: list[str] = field(default_factory=list)

    def add(self, text: str) -> int:
        """Add a note."""
        if not text:
            raise ToolError("a note needs text")
        self.items.append(text)
        return len(self.items)

    def burn(self) -> None:
        """Has a bug."""
        {}["missing"]
'''
each_framework = pytest.mark.parametrize("framework", ["framework=smolagents", "framework=langgraph"])


def task(tool, *steps, **fields):
    Path("my_tools.py").write_text(TOOLS)
    return {"prompt": plan(*steps, {"say": "42"}), "tools": [{"_target_": f"my_tools.{tool}"}], **fields}


@each_framework
def test_time_ends_a_trial_that_hangs(provider, framework):
    hung = [task(tool, {"call": tool, "text": "x"}) for tool in ("doze", "spin")]
    tasks = write_tasks(plan({"say": "42", "sleep": 1000}), *hung)
    records = trials(tasks, *provider.overrides, framework, "limits.seconds=1.5")
    assert [(r.status, r.error, r.passed) for r in records] == [("limit", "reached limits.seconds=1.5", False)] * 3
    assert all(span.end_ns for record in records for span in record.spans)


def test_a_tool_that_spins_is_not_left_running(provider):
    before = set(threading.enumerate())
    trials(write_tasks(task("spin", {"call": "spin", "text": "x"})), *provider.overrides, "limits.seconds=0.5")
    wait_until(lambda: not [t for t in set(threading.enumerate()) - before if t.daemon], 20)


def test_an_agents_mistakes_come_back_in_the_same_words_in_each_framework(provider):
    mistakes = [
        {"call": "add", "args": "{not json", "once": True},
        {"call": "add", "args": {"txt": "a"}, "once": True},
        {"call": "shred", "once": True},
        {"call": "add", "text": "", "once": True},
    ]
    told = []
    for framework in ("smolagents", "langgraph"):
        provider.attempts.clear()
        (record,) = trials(write_tasks(task("Notes", *mistakes)), *provider.overrides, f"framework={framework}")
        told.append([span.outputs for span in record.spans if span.kind == "tool"])
        assert all(
            text in str([m["content"] for m in provider.requests[-1]["messages"]]).replace("\\'", "'")
            for text in told[-1]
        )
        assert (record.passed, record.signals) == (True, ["invalid_tool_calls"])
    assert told[0] == told[1]
    assert [text[:26] for text in told[0]] == [
        "Error: invalid arguments f",
        "Error: invalid arguments f",
        "Error: unknown tool 'shred",
        "Error: a note needs text",
    ]


@each_framework
def test_a_bug_in_a_tool_is_not_the_agents_failure(provider, framework):
    (record,) = trials(write_tasks(task("Notes", {"call": "burn"})), *provider.overrides, framework)
    assert (record.status, record.passed) == ("environment_error", None)
    assert record.error == "notes_burn failed: KeyError: 'missing' (my_tools.py, line 33)"
    assert record.usage.input_tokens == provider.ledger["input_tokens"] == 100


def test_each_trial_starts_from_the_tasks_state(provider):
    tasks = write_tasks(task("Notes", {"call": "add", "text": "new"}, environment={"notes": {"items": ["old"]}}))
    records = trials(tasks, *provider.overrides, "seed=0,1,2", "concurrency=1")
    assert [record.state for record in records] == [{"notes": {"items": ["old", "new"]}}] * 3


def test_an_async_tool(provider):
    (record,) = trials(write_tasks(task("later", {"call": "later", "text": "é"})), *provider.overrides)
    assert [span.outputs for span in record.spans if span.kind == "tool"] == ['{"got": "é"}']


def test_a_crash_fails_and_keeps_its_tokens(provider):
    Path("crashing.py").write_text(
        "from maseval_hydra import Framework\n"
        "class Crashing(Framework):\n"
        "    def start(self, seat):\n"
        "        return lambda text: seat.model.complete([{'role': 'user', 'content': text}])['nothing']\n"
    )
    (record,) = trials(write_tasks("Hello"), *provider.overrides, "framework._target_=crashing.Crashing")
    assert (record.status, record.passed, record.score, record.usage.tokens) == ("agent_error", False, 0, 110)


def test_an_apology_after_a_limit_is_no_answer(provider):
    Path("sorry.py").write_text(
        "from maseval_hydra import Framework\n"
        "class Sorry(Framework):\n"
        "    def start(self, seat):\n"
        "        def chat(text):\n"
        "            try:\n"
        "                while True:\n"
        "                    seat.model.complete([{'role': 'user', 'content': text}])\n"
        "            except BaseException:\n"
        "                return 'Sorry, but 42'\n"
        "        return chat\n"
    )
    (record,) = trials(write_tasks("Hi"), *provider.overrides, "framework._target_=sorry.Sorry", "limits.model_calls=2")
    assert (record.status, record.answer) == ("limit", None)


@each_framework
@pytest.mark.parametrize(("says", "turns"), [(["And then?", "[DONE]"], 2), (["More."] * 9, 3)])
def test_a_simulated_user_converses_and_is_counted_apart(provider, framework, says, turns):
    provider.models["person"] = lambda request: {"say": says[len(request["messages"]) // 2 - 1]}
    provider.models["stub"] = lambda request: {"say": "42"}
    user = ["user.id=openai/person", f"user.api_base={provider.url}", "user.price.input=1", "user.price.output=1"]
    tasks = write_tasks({"prompt": "First question", "persona": "You are curious."})
    (record,) = trials(tasks, *provider.overrides, *user, framework, "user_turns=2")
    assert record.passed
    assert record.usage.model_calls == len(record.conversation) / 2 == turns
    assert record.usage_of("user").cost_usd == pytest.approx(220e-6)
    history = str([request for request in provider.requests if request["model"] == "stub"][-1]["messages"])
    assert "First question" in history
    assert says[0] in history


def test_signs_of_failure(provider):
    tasks = write_tasks(plan({"call": "calculat", "text": "1+1"}), plan({"say": "no"}))
    looping, idle = trials(tasks, *provider.overrides, "limits.model_calls=4")
    assert (looping.signals, idle.signals) == (["repeated_calls"], ["no_tools_used"])
    assert "never_delegated" in trials(tasks, *provider.overrides, "topology=multi", "tasks.indices=[1]")[0].signals


def test_tables_and_arrays_reach_the_agent_whole():
    import numpy as np
    import pandas as pd

    from maseval_hydra.environments.tools import jsonable

    assert jsonable(pd.DataFrame({"n": range(100)})) == [{"n": n} for n in range(100)]
    assert jsonable(pd.DataFrame({"n": [1]}, ["row"])) == [{"index": "row", "n": 1}]
    assert jsonable({"all": np.arange(2000), "none": np.int64(0)}) == {"all": list(range(2000)), "none": 0}
