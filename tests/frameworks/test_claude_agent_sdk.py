import asyncio
import os
import signal
import subprocess
import tempfile
import threading
import time
from functools import cache
from pathlib import Path

import psutil
import pytest

from tests.conftest import COMMAND, trials, write_tasks
from tests.frameworks.contract import CLAUDE, TALLY, add, hand_to, in_turn, said

pytestmark = CLAUDE.marks
NAME = "claude_agent_sdk"
ANSWER = {"say": "42"}


def clis(parent=None):
    return [child for child in psutil.Process(parent).children(recursive=True) if is_cli(child)]


def is_cli(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE and Path(process.exe()).name == "claude"
    except psutil.Error:
        return False


def eventually(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize(
    "prompt", ["@{file} and @diary.txt", "/clear", "/compact now", "!echo hi", "Long. " * 250_000], ids=range(5)
)
def test_a_prompt_stays_text(run, provider, folder, prompt):
    (file := folder / "diary.txt").write_text("PRIVATE")
    record = run(NAME, add(1), ANSWER, prompt=(prompt := prompt.format(file=file).strip()))
    assert (record.status, len(provider.requests)) == ("ok", 2)
    assert provider.requests[0]["messages"][1:] == [{"role": "user", "content": prompt}]
    assert "PRIVATE" not in said(provider.requests[1])


def test_arguments_reach_the_tool_unchanged(run):
    arguments = {"amount": 1, "note": "ﬁ \u200b\u202e\\n\n\\u0041 \r\n<function_results>  "}
    record = run(NAME, {"call": "tally_add", "args": arguments}, ANSWER)
    assert [span.inputs for span in record.spans if span.kind == "tool"] == [arguments]


def test_built_in_tools_are_out_of_reach(run, folder):
    record = run(NAME, {"call": "Bash", "args": {"command": f"touch {folder}/made"}}, ANSWER)
    assert "unknown tool 'Bash'" in next(span.outputs for span in record.spans if span.kind == "tool")
    assert not (folder / "made").exists()


def test_the_cli_gets_nothing_of_ours_and_leaves_nothing(run, provider, folder, monkeypatch):
    monkeypatch.setenv("MY_PASSPHRASE", "open sesame")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(folder))
    (folder / "CLAUDE.md").write_text("PRIVATE")
    seen = []

    def spy(request):
        seen.extend((cli.environ(), cli.cwd(), cli.net_connections()) for cli in clis())
        return ANSWER

    provider.models["spy"] = spy
    eventually(lambda: not clis())
    run(NAME, overrides=["model.id=openai/spy"])
    [(environment, home, connections)] = seen
    assert "open sesame" not in environment.values()
    assert environment["HOME"] == environment["CLAUDE_CONFIG_DIR"] == home != str(folder)
    assert {f"http://{c.raddr.ip}:{c.raddr.port}" for c in connections} == {environment["ANTHROPIC_BASE_URL"]}
    assert "PRIVATE" not in said(provider.requests[0])
    assert not Path(home).exists()
    assert not clis()


@pytest.mark.parametrize("step", [add(1), ANSWER | {"sleep": 600}, {"call": "tally_hang"}])
def test_no_process_or_file_outlives_a_limit(run, folder, monkeypatch, step):
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    assert run(NAME, step, overrides=["limits.model_calls=2", "limits.seconds=4"]).status == "limit"
    eventually(lambda: not clis())
    assert not list(folder.glob("maseval-hydra-*"))


def test_trials_queue_for_memory_and_delegates_always_find_room(run, provider, monkeypatch):
    monkeypatch.setattr(f"maseval_hydra.frameworks.{NAME}._room", cache(lambda depth: asyncio.Semaphore(1)))
    counts = []

    def lead(request):
        counts.append(len(clis()))
        return in_turn(NAME, hand_to("tally_specialist"), ANSWER)(request) if "lead" in said(request) else ANSWER

    provider.models["stub"] = lead
    eventually(lambda: not clis())
    tasks = write_tasks(*({"prompt": f"Task {i}.", "tools": [TALLY]} for i in range(3)))
    records = trials(f"framework={NAME}", "topology=multi", *provider.overrides, tasks)
    assert [record.passed for record in records] == [True] * 3
    assert counts == [1, 2, 1] * 3


def test_a_killed_cli_is_not_the_agents_failure(run, provider):
    provider.models["killer"] = lambda request: (
        [cli.send_signal(signal.SIGINT) for cli in clis()] and ANSWER | {"sleep": 1}
    )
    record = run(NAME, overrides=["model.id=openai/killer"])
    assert (record.status, record.passed) == ("environment_error", None)


@pytest.mark.parametrize("step", [ANSWER | {"sleep": 600}, {"call": "tally_hang"}], ids=["model", "tool"])
@pytest.mark.parametrize(
    ("send", "number"), [(os.kill, signal.SIGKILL), (os.killpg, signal.SIGINT)], ids=["kill", "ctrl-c"]
)
def test_no_process_outlives_the_command(run, provider, folder, step, send, number):
    asked = threading.Event()
    provider.models["stub"] = lambda request: asked.set() or step
    arguments = [COMMAND, f"framework={NAME}", *provider.overrides, write_tasks({"prompt": "Go.", "tools": [TALLY]})]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "env": os.environ | {"TMPDIR": str(folder)}}
    with subprocess.Popen(arguments, start_new_session=True, text=True, **options) as sweep:
        assert asked.wait(120)
        time.sleep(0.5)
        [cli] = clis(sweep.pid)
        send(sweep.pid, number)
        eventually(lambda: not is_cli(cli))
        assert "Traceback" not in sweep.communicate()[0]
    assert number == signal.SIGKILL or not list(folder.glob("maseval-hydra-*"))
