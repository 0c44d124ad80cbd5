"""What a framework adapter is given, and what it must do."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from maseval_hydra.environments.tools import Tool
from maseval_hydra.models.handle import Model
from maseval_hydra.records import Message

Chat = Callable[[str], str]
"""A running agent. Each call is one turn: it gets a message, returns its reply, and remembers both."""


@dataclass(frozen=True)
class Seat:
    """One agent's place in a trial. The agents that it may delegate to are among its tools."""

    name: str
    instructions: str
    model: Model
    tools: list[Tool]
    """To describe to the model: offer each one's `schema` unchanged."""
    call: Callable[[str, Any], str]
    """Runs a tool by name, with arguments as a dict or as the model's raw text, and may be called from any thread.

    Send every call here, even of an unknown tool or with broken arguments: the text that comes back says what was
    wrong. It raises only `Stopped`, as the model does, when the trial must end.
    """


class Framework:
    """Runs one agent on a real agent library, with that library's own prompts and loop, and no limit of its own.

    It is built once and shared by trials on many threads. A `prepare()` is called once before any trial.
    """

    def start(self, seat: Seat) -> Chat:
        """If the returned chat has a `close()`, it is called when the agent is no longer needed."""
        raise NotImplementedError

    def as_reply(self, message: Message) -> Message:
        """How a model that follows this framework's prompt would word a reply; used by `model=reference`."""
        return message
