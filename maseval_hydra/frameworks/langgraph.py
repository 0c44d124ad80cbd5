"""LangChain's `create_agent`, which is a LangGraph graph."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage, convert_to_openai_messages
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import StructuredTool
from langchain_core.utils.function_calling import convert_to_openai_tool

from maseval_hydra.environments.tools import Tool
from maseval_hydra.frameworks.base import Chat, Framework, Seat
from maseval_hydra.models.handle import Model
from maseval_hydra.models.replies import parse_arguments

# A call whose arguments are not JSON would end the graph with an empty answer. Under this key it reaches our wrapper.
UNPARSED = "__unparsed__"


class LangChainModel(BaseChatModel):
    """The gateway as a LangChain chat model."""

    model: Model

    @property
    def _llm_type(self) -> str:
        return "maseval-hydra"

    def bind_tools(self, tools: Sequence[Any], *, tool_choice: Any = None, **settings: Any) -> Any:
        schemas = [
            (getattr(tool, "metadata", None) or {}).get("schema") or convert_to_openai_tool(tool) for tool in tools
        ]
        if tool_choice in ("any", True):
            tool_choice = "required"
        elif isinstance(tool_choice, str) and tool_choice not in ("auto", "none", "required"):
            tool_choice = {"type": "function", "function": {"name": tool_choice}}
        return self.bind(tools=schemas, tool_choice=tool_choice or None, **settings)

    def _generate(
        self, messages: list[BaseMessage], stop: list[str] | None = None, run_manager: Any = None, **settings: Any
    ) -> ChatResult:
        settings.pop("ls_structured_output_format", None)
        sent = convert_to_openai_messages(messages)
        reply = self.model.complete([{k: v for k, v in m.items() if k != "name"} for m in sent], stop=stop, **settings)
        calls = []
        for call in reply.get("tool_calls", []):
            arguments = parse_arguments(raw := call["function"]["arguments"])
            calls.append(
                {
                    "id": call["id"],
                    "name": call["function"]["name"],
                    "args": {UNPARSED: raw} if arguments is None else arguments,
                }
            )
        return ChatResult(generations=[ChatGeneration(message=AIMessage(reply["content"], tool_calls=calls))])


def langchain_tool(tool: Tool, seat: Seat) -> StructuredTool:
    def run(**arguments: Any) -> str:
        return seat.call(tool.name, arguments.get(UNPARSED, arguments))

    return StructuredTool(
        name=tool.name,
        description=tool.description,
        args_schema=tool.parameters,
        func=run,
        metadata={"schema": tool.schema},
    )


class OurTools(AgentMiddleware):
    """Sends each call to our wrapper, unknown tools included, unless the framework brought the tool itself."""

    def __init__(self, seat: Seat) -> None:
        self.seat = seat

    def wrap_tool_call(self, request: Any, handler: Callable[[Any], Any]) -> Any:
        if request.tool and "schema" not in (request.tool.metadata or {}):
            return handler(request)
        call = request.tool_call
        result = self.seat.call(call["name"], call["args"].get(UNPARSED, call["args"]))
        return ToolMessage(result, tool_call_id=call["id"], name=call["name"])


def graph_chat(graph: Any) -> Chat:
    state: dict[str, Any] = {"messages": []}

    def chat(message: str) -> str:
        turn = state | {"messages": [*state["messages"], HumanMessage(message)]}
        state.update(graph.invoke(turn, {"recursion_limit": sys.maxsize, "max_concurrency": 64}))
        return str(state["messages"][-1].text)

    return chat


@dataclass(frozen=True)
class LangGraph(Framework):
    def start(self, seat: Seat) -> Chat:
        tools = [langchain_tool(tool, seat) for tool in seat.tools]
        model, prompt = LangChainModel(model=seat.model), seat.instructions or None
        return graph_chat(create_agent(model, tools, system_prompt=prompt, middleware=[OurTools(seat)]))
