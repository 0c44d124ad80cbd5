import json
import re
import shlex
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from maseval_hydra import runtime
from maseval_hydra.environments.tools import InvalidCall
from maseval_hydra.environments.world import SPARES, World, world_identity
from maseval_hydra.environments.world.address import Program
from maseval_hydra.environments.world.process import reserve_port
from maseval_hydra.errors import InputError, ToolError
from tests.conftest import COMMAND, trials, write_tasks

APP = '''
import os, subprocess, sys, time
from pathlib import Path

class EmailApp:
    name = "email"

    def __init__(self):
        self.inbox = {"e1": "Hello"}

    def list_tools(self):
        return [self.delete, self.about, self.hang, self.die, self.picture, self.long]

    def delete(self, email_id: str) -> dict:
        """Delete an email."""
        if email_id not in self.inbox:
            raise ValueError("no such email")
        return {"deleted": self.inbox.pop(email_id)}

    def about(self) -> dict:
        """Describe the process."""
        return {"pid": os.getpid(), "variables": dict(os.environ), "folder": os.getcwd()}

    def hang(self) -> str:
        """Start a daemon, and never return."""
        child = subprocess.Popen(["sh", "-c", "trap '' TERM; exec sleep 300"], start_new_session=True)
        Path("pids.part").write_text(f"{os.getpid()} {child.pid}")
        Path("pids.part").rename("pids")
        time.sleep(300)

    def die(self) -> str:
        """Crash."""
        os._exit(3)

    def picture(self):
        """Text and an image."""
        from fastmcp.utilities.types import Image
        return ["a cat", Image(data=b"x", format="png")]

    def long(self, size: int) -> str:
        """Much text."""
        return "x" * size
'''
SERVER = """
import argparse
from fastmcp import FastMCP
from apps.mail import EmailApp

world = FastMCP("world")
app, part = EmailApp(), FastMCP("email")
for tool in app.list_tools():
    part.tool(tool)
world.mount(part, namespace=app.name)
if __name__ == "__main__":
    print("starting")
    {run}
"""
HTTP = """parser = argparse.ArgumentParser()
    parser.add_argument("--port", type=int)
    world.run(transport="streamable-http", port=parser.parse_args().port)"""


def script(run=HTTP, folder="my world"):
    Path(folder, "apps").mkdir(parents=True, exist_ok=True)
    Path(folder, "apps", "mail.py").write_text(APP)
    Path(folder, "server.py").write_text(SERVER.format(run=run))
    return f"{folder}/server.py"


def call(world, name, **arguments):
    return next(tool for tool in world.list_tools() if tool.name == f"email_{name}").run(arguments)


def eventually(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def hung_processes():
    eventually(Path("pids").exists)
    found = [psutil.Process(int(pid)) for pid in Path("pids").read_text().split()]
    Path("pids").unlink()
    return found


def gone(processes):
    return not any(map(_alive, processes))


def _alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


@pytest.mark.parametrize("topology", ["single", pytest.param("multi", marks=pytest.mark.slow)])
def test_two_tasks_each_find_the_email_that_they_delete(topology):
    task = {
        "prompt": "Delete e1.",
        "tools": [],
        "solution": [{"tool": "email_delete", "args": {"email_id": "e1"}}, {"answer": "42"}],
    }
    overrides = [f"world='{script()}'", "model=reference", f"topology={topology}", "concurrency=1"]
    records = trials(write_tasks(task, task), *overrides)
    results = [[span.outputs for span in record.spans if span.kind == "tool"] for record in records]
    assert results == [['{"deleted":"Hello"}']] * 2


@pytest.mark.parametrize("run", [HTTP, "world.run()"], ids=["http", "stdio"])
def test_results_errors_and_endings(run, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-not-for-worlds")
    world = World(address := script(run))
    with pytest.raises(InvalidCall, match="email_id"):
        call(world, "delete")
    with pytest.raises(ToolError, match="no such email") as refusal:
        call(world, "delete", email_id="e2")
    assert not isinstance(refusal.value, InvalidCall)
    assert call(world, "picture") == "a cat\n[image: image/png]"
    assert len(call(world, "long", size=2_000_000)) == 2_000_000
    about = json.loads(call(world, "about"))
    assert about["folder"] == str(Path.cwd())
    assert "OPENAI_API_KEY" not in about["variables"]
    assert about["variables"]["FASTMCP_CHECK_FOR_UPDATES"] == "off"

    _, hanging = runtime.in_thread(lambda: call(world, "hang"))
    processes = hung_processes()
    world.close()
    assert isinstance(hanging.exception(60), ConnectionError)
    eventually(lambda: gone(processes))

    world = World(address)
    for name in ("die", "about"):
        error = runtime.in_thread(lambda name=name: call(world, name))[1].exception(60)
        assert error and not isinstance(error, ToolError)
    world.close()


def test_worlds_start_ahead_and_at_once_and_none_outlives_the_sweep():
    before = set(psutil.Process().children(recursive=True))

    def ours():
        return set(psutil.Process().children(recursive=True)) - before

    World(address := script()).close()
    eventually(lambda: len(ours()) == 1)
    World.prepare()
    eventually(lambda: len(ours()) == 1 + 2 * SPARES)
    with ThreadPoolExecutor(8) as pool:
        worlds = list(pool.map(World, [address] * 8))
    assert [call(world, "delete", email_id="e1") for world in worlds] == ['{"deleted":"Hello"}'] * 8
    processes = ours()
    runtime.close_all()
    eventually(lambda: gone(processes))
    for world in worlds:
        world.close()


@pytest.mark.slow
@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_no_world_is_left_after_a_signal(number):
    task = {"prompt": "Wait.", "tools": [], "solution": [{"tool": "email_hang"}, {"answer": "42"}]}
    with subprocess.Popen([COMMAND, write_tasks(task), f"world='{script()}'", "model=reference"]) as sweep:
        processes = hung_processes()
        processes += psutil.Process(sweep.pid).children(recursive=True)
        sweep.send_signal(number)
        assert sweep.wait(60) == (130 if number == signal.SIGINT else -number)
    eventually(lambda: gone(processes))


@pytest.mark.slow
def test_a_stdio_command_with_a_variable(monkeypatch):
    monkeypatch.setenv("MAIL_TOKEN", "for-this-world")
    world = World(f"TOKEN=$MAIL_TOKEN {shlex.join([sys.executable, script('world.run()')])}")
    assert json.loads(call(world, "about"))["variables"]["TOKEN"] == "for-this-world"
    world.close()


def test_a_script_gets_the_keys_that_it_names(monkeypatch):
    monkeypatch.setenv("MAIL_TOKEN", "for-this-world")
    monkeypatch.setenv("OPENAI_API_KEY", "sk-not-for-worlds")
    address = script("import os; os.environ['MAIL_TOKEN']  # not OPENAI_API_KEY")
    assert Program.parse(address).environment().keys() & {"MAIL_TOKEN", "OPENAI_API_KEY"} == {"MAIL_TOKEN"}


@pytest.mark.parametrize(
    ("address", "message"),
    [
        ("missing.py", "there is no script missing.py"),
        ("broken.py", "cannot read broken.py.*line 1"),
        ("crashes.py", "exited with status 1.*--port.*No module named 'no_such_module'"),
        ("no-such-program --stdio", "cannot run no-such-program"),
        ("sh -c 'echo no database >&2; exit 7'", "exited with status 7.*no database"),
        ("sh -c 'unclosed", "No closing quotation"),
    ],
)
def test_a_world_that_cannot_start(address, message):
    Path("broken.py").write_text("def (")
    Path("crashes.py").write_text("import no_such_module")
    with pytest.raises(InputError, match=re.compile(message, re.DOTALL)):
        World(address)


@pytest.mark.slow
def test_a_script_with_a_fixed_port_is_told_so():
    with pytest.raises(InputError, match=f"it listens on port {(port := reserve_port())}"):
        World(script(f"world.run(transport='http', port={port})"))


def test_a_url_where_nothing_answers_keeps_its_secret():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="no MCP server answers") as refusal:
            World(f"http://127.0.0.1:{unused.getsockname()[1]}/mcp?token=very-secret-value")
    assert "very-secret" not in str(refusal.value)


def test_identity_follows_code_and_not_place():
    first, second = script(folder="a"), script(folder="b")
    Path("a/run.js").write_text("one")
    Path("b/run.js").write_text("one")
    pairs = [(first, second), (f"python {first}", f"python ./{second}"), ("node a/run.js", "node b/run.js")]
    pairs += [(f"fastmcp run {first}:world", f"fastmcp run {Path(second).absolute()}:world")]
    assert all(world_identity(one) == world_identity(other) for one, other in pairs)
    assert world_identity(first) != world_identity(f"{first} --empty")
    Path("b/apps/mail.py").write_text(APP.replace("Hello", "Goodbye"))
    Path("b/run.js").write_text("two")
    assert all(world_identity(one) != world_identity(other) for one, other in pairs)
    assert world_identity("http://u:one@127.0.0.1/mcp?key=a") == world_identity("http://u:two@127.0.0.1/mcp?key=b")
