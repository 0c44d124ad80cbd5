"""What a framework adapter is given, and what it must do."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from typing import Any, ClassVar, TypeVar

from maseval_hydra.config import Limits
from maseval_hydra.environments.tools import Tool
from maseval_hydra.meter import Meter
from maseval_hydra.models.handle import Model
from maseval_hydra.models.replies import parse_arguments
from maseval_hydra.records import Message
from maseval_hydra.runtime import in_thread

T = TypeVar("T")
UNPARSED = "__unparsed__"
MOST_CALLS_AT_ONCE = 64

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
    meter: Meter = field(default_factory=lambda: Meter("", Limits()))
    depth: int = 0
    """How many delegations led here."""

    async def acall(self, name: str, arguments: Any) -> str:
        """`call`, on a thread of its own: a loop's pool is small, and a delegation holds its thread for long."""
        call = asyncio.wrap_future(in_thread(partial(self.call, name, arguments))[1])
        call.add_done_callback(asyncio.Future.exception)  # Or a call that its caller gave up on logs its `Stopped`.
        return await asyncio.shield(call)

    def run(self, turn: Awaitable[T]) -> T:
        """Run an async library's turn on a loop of its own, until it ends or the trial does."""

        async def watched() -> T:
            loop, task = asyncio.get_running_loop(), asyncio.ensure_future(turn)
            loop.set_exception_handler(lambda _, fault: self.meter.stopped or loop.default_exception_handler(fault))
            # A library may wait for ever on a task of its own that `Stopped` has ended.
            while not task.done():
                await asyncio.wait([task], timeout=0.05)
                self.meter.check()
            return task.result()

        return asyncio.run(watched())


class Framework:
    """Runs one agent on a real agent library, with that library's own prompts and loop, and no limit of its own.

    It is shared by trials on many threads.
    """

    lazy_imports: ClassVar[tuple[str, ...]] = ()
    """What the library would import during its first run."""

    def prepare(self) -> None:
        """Called once before any trial, for work that no trial's clock should count."""
        for module in self.lazy_imports:
            import_module(module)

    def start(self, seat: Seat) -> Chat:
        """If the returned chat has a `close()`, it is called when the agent is no longer needed."""
        raise NotImplementedError

    def as_reply(self, message: Message) -> Message:
        """How a model that follows this framework's prompt would word a reply; used by `model=reference`."""
        return message


def packed(arguments: str) -> dict[str, Any]:
    """A call's arguments for a library that holds only dicts, and would drop a call whose text is no JSON object."""
    parsed = parse_arguments(arguments)
    return {UNPARSED: arguments} if parsed is None else parsed


def unpacked(arguments: Any) -> Any:
    return arguments.get(UNPARSED, arguments) if isinstance(arguments, dict) else arguments
