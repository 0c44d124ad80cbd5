import re
import signal
import subprocess
from pathlib import Path

import pytest

from maseval_hydra.cli import dispatch
from maseval_hydra.environments.tools import InvalidCall
from maseval_hydra.environments.world import World
from tests.conftest import COMMAND, planned, write_tasks

COUNTER = '''
class Counter:
    name = "tally"

    def __init__(self, total=0):
        self.total = total

    def list_tools(self):
        return [self.add]

    def add(self, number: int) -> int:
        """Add to the total."""
        print("no part of the protocol", end="", flush=True)
        self.total += number
        return self.total
'''


def test_stdio_with_a_users_class_and_a_state():
    Path("counting.py").write_text(COUNTER)
    Path("state.yaml").write_text("tally: {total: 40}")
    world = World(f"{COMMAND} serve calculator counting.Counter --state state.yaml")
    tools = {tool.name: tool.run for tool in world.list_tools()}
    assert tools["tally_add"]({"number": 2}) == "42"
    assert "42" in tools["calculator_calculate"]({"expression": "6 * 7"})
    with pytest.raises(InvalidCall):
        tools["tally_add"]({"number": 2, "colour": "red"})
    world.close()


def test_http_as_a_world_that_cannot_be_reset():
    with subprocess.Popen([COMMAND, "serve", "office_calendar", "--port", "0"], stderr=subprocess.PIPE) as server:
        try:
            url = re.search(r"http\S+/mcp", server.stderr.readline().decode())[0]
            first, second = World(url), World(url)
            first.list_tools()[1].run({"title": "Tea", "start": "2026-03-11 16:00", "end": "2026-03-11 16:30"})
            assert "Tea" in second.list_tools()[0].run({})
            first.close()
            second.close()
            assert planned(write_tasks("Add."), f"world={url}", "model=reference").one_at_a_time
            assert dispatch(["serve", "calculator", "--port", re.search(r":(\d+)/", url)[1]]) == 2
        finally:
            server.send_signal(signal.SIGINT)
        assert server.wait(60) == 130


@pytest.mark.parametrize(
    ("state", "message"),
    [
        ("calendr: {}", "did you mean 'calendar'"),
        ("calendar: {event: []}", "did you mean 'events'"),
        ("[1, 2]", "under its name"),
        ("calendar: [", "state.yaml"),
    ],
)
def test_a_faulty_state_is_refused(state, message, capsys):
    Path("state.yaml").write_text(state)
    assert dispatch(["serve", "office_calendar", "--state", "state.yaml"]) == 2
    assert message in capsys.readouterr().err
