import asyncio
import threading
from dataclasses import dataclass, field

import pytest

from maseval_hydra import runtime
from maseval_hydra.environments.environment import tools_of
from maseval_hydra.environments.mcp import OverMcp
from maseval_hydra.environments.tools import InvalidCall
from maseval_hydra.errors import ToolError


@dataclass
class Jar:
    coins: int = 3
    _entered: threading.Event = field(default_factory=threading.Event)
    _released: threading.Event = field(default_factory=threading.Event)

    def take(self, number: int) -> dict:
        """Take coins."""
        if number > self.coins:
            raise ToolError("too few coins")
        self.coins -= number
        return {"left": self.coins, "currency": "€"}

    def drop(self, hard: bool) -> None:
        """Has a bug."""
        raise SystemExit(1) if hard else KeyError("lid")

    def hang(self) -> None:
        """Waits."""
        self._entered.set()
        self._released.wait()


@pytest.fixture
def jar():
    served = OverMcp(Jar(), "jar")
    served.run = {tool.name: tool.run for tool in served.list_tools()}
    yield served
    served.toolset._released.set()
    served.close()


def test_tools_and_state_are_those_of_the_toolset(jar):
    assert [tool.schema for tool in jar.list_tools()] == [tool.schema for tool in tools_of(Jar(), "jar")]
    assert jar.run["jar_take"]({"number": "2"}) == '{"left": 1, "currency": "€"}'
    assert jar.state() == {"coins": 1}


@pytest.mark.parametrize("arguments", [{}, {"number": "many"}, {"number": 1, "colour": "red"}])
def test_bad_arguments(jar, arguments):
    with pytest.raises(InvalidCall):
        jar.run["jar_take"](arguments)


def test_a_refusal_is_not_an_invalid_call(jar):
    with pytest.raises(ToolError, match=r"^too few coins$") as raised:
        jar.run["jar_take"]({"number": "9"})
    assert not isinstance(raised.value, InvalidCall)


@pytest.mark.parametrize(("hard", "message"), [(False, "KeyError: 'lid'"), (True, "SystemExit")])
def test_a_bug_is_no_refusal_and_the_server_lives(jar, hard, message):
    with pytest.raises(Exception, match=message) as raised:
        jar.run["jar_drop"]({"hard": hard})
    assert not isinstance(raised.value, ToolError)
    assert "left" in jar.run["jar_take"]({"number": 1})


def test_a_hung_tool_leaves_the_loop_free_and_close_ends_the_call(jar):
    _, call = runtime.in_thread(lambda: jar.run["jar_hang"]({}))
    assert jar.toolset._entered.wait(30)
    assert runtime.submit(asyncio.sleep(0, "free")).result(30) == "free"
    jar.close()
    assert isinstance(call.exception(30), ConnectionError)
    with pytest.raises(ConnectionError):
        jar.run["jar_take"]({"number": 1})
