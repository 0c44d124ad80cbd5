"""AG2's Agent."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

from ag2 import Agent, Context, MemoryStream
from ag2.events import (
    BaseEvent,
    ModelMessage,
    ModelRequest,
    ModelResponse,
    ToolCallEvent,
    ToolCallsEvent,
    ToolResultEvent,
    ToolResultsEvent,
)
from ag2.tools.final import FunctionToolSchema
from ag2.tools.tool import Tool

from maseval_hydra.frameworks.base import Chat, Framework, Seat
from maseval_hydra.models.replies import tool_call
from maseval_hydra.records import Message


class Ag2Model:
    """The gateway as an AG2 model config, and as the client that it makes."""

    def __init__(self, seat: Seat) -> None:
        self.seat = seat

    def create(self) -> Self:
        return self

    async def __call__(self, messages: Sequence[BaseEvent], context: Any, **options: Any) -> ModelResponse:
        system = [{"role": "system", "content": "\n".join(context.prompt)}] if context.prompt else []
        reply = await self.seat.model.acomplete([*system, *_messages(messages)], [t.schema for t in self.seat.tools])
        calls = [ToolCallEvent(id=call["id"], **call["function"]) for call in reply.get("tool_calls", [])]
        return ModelResponse(ModelMessage(reply["content"]), tool_calls=ToolCallsEvent(calls))


def _messages(events: Iterable[BaseEvent]) -> Iterator[Message]:
    """What AG2's OpenAI client sends. That one fails on a past call whose arguments are not JSON."""
    for event in events:
        if isinstance(event, ModelRequest):
            yield {"role": "user", "content": _text(event.parts)}
        elif isinstance(event, ModelResponse):
            calls = [tool_call(call.name, call.arguments, call.id) for call in event.tool_calls.calls]
            yield {"role": "assistant", "content": event.content} | ({"tool_calls": calls} if calls else {})
        elif isinstance(event, ToolResultsEvent):
            for result in event.results:
                yield {"role": "tool", "tool_call_id": result.parent_id, "content": _text(result.result.parts)}


def _text(parts: Iterable[Any]) -> str:
    return "".join(part.content for part in parts)


class OurTools(Tool):
    """Answers every call, so that one of an unknown tool reaches our wrapper too."""

    name = "tools"

    def __init__(self, seat: Seat) -> None:
        self.seat = seat

    def __deepcopy__(self, memo: Any) -> Self:
        """An agent copies its tools, and a seat holds locks."""
        return self

    async def schemas(self, context: Context) -> list[FunctionToolSchema]:
        return [FunctionToolSchema.from_dict({"function": {"name": tool.name}}) for tool in self.seat.tools]

    def register(self, stack: Any, context: Context, *, middleware: Any = ()) -> None:
        async def execute(event: ToolCallEvent, context: Context) -> None:
            await context.send(ToolResultEvent.from_call(event, await self.seat.acall(event.name, event.arguments)))

        stack.enter_context(context.stream.where(ToolCallEvent).sub_scope(execute))


@dataclass(frozen=True)
class Ag2(Framework):
    lazy_imports = ("anyio._backends._asyncio",)

    def start(self, seat: Seat) -> Chat:
        model: Any = Ag2Model(seat)
        agent = Agent(seat.name, seat.instructions or (), config=model, tools=[OurTools(seat)])
        stream = MemoryStream()
        return lambda message: seat.run(agent.ask(message, stream=stream)).body or ""
