"""LangChain's `create_agent`, which is a LangGraph graph."""

import json
import sys
from collections.abc import Callable, Sequence
from contextvars import Context
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage, convert_to_openai_messages
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.tools import StructuredTool
from langchain_core.utils.function_calling import convert_to_openai_tool
from langgraph.runtime import get_runtime

from maseval_hydra.frameworks.base import MOST_CALLS_AT_ONCE, Chat, Framework, Seat, packed, unpacked
from maseval_hydra.models.handle import Model

UNBOUNDED: Any = {"recursion_limit": sys.maxsize, "max_concurrency": MOST_CALLS_AT_ONCE}


class LangChainModel(BaseChatModel):
    """The gateway as a LangChain chat model."""

    model: Model | None = None
    """In a graph that trials share, it is that of the seat which the graph was invoked with."""

    @property
    def _llm_type(self) -> str:
        return "maseval-hydra"

    def bind_tools(self, tools: Sequence[Any], *, tool_choice: Any = None, **settings: Any) -> Any:
        schemas = [_our_schema(tool) or convert_to_openai_tool(tool) for tool in tools]
        if tool_choice in ("any", True):
            tool_choice = "required"
        elif isinstance(tool_choice, str) and tool_choice not in ("auto", "none", "required"):
            tool_choice = {"type": "function", "function": {"name": tool_choice}}
        return self.bind(tools=schemas, tool_choice=tool_choice or None, **settings)

    def _generate(
        self, messages: list[BaseMessage], stop: list[str] | None = None, run_manager: Any = None, **settings: Any
    ) -> ChatResult:
        return ChatResult(generations=[ChatGeneration(message=self._reply(messages, stop=stop, **settings))])

    def _reply(self, messages: list[BaseMessage], **settings: Any) -> AIMessage:
        sent = convert_to_openai_messages([m for m in messages if m.type != "system" or m.text])
        model = self.model or get_runtime(Seat).context.model
        reply = model.complete([{k: v for k, v in m.items() if k != "name"} for m in sent], **settings)
        calls = [
            {"id": call["id"], "name": call["function"]["name"], "args": packed(call["function"]["arguments"])}
            for call in reply.get("tool_calls", [])
        ]
        return AIMessage(reply["content"], tool_calls=calls)


class SeatedModel(LangChainModel):
    def invoke(self, input: Any, config: Any = None, **settings: Any) -> AIMessage:
        """Skips the callbacks and cache of a chat model: nothing in our graphs uses them, and they are slow."""
        return self._reply(self._convert_input(input).to_messages(), **settings)


class OurTool(StructuredTool):
    offered: dict[str, Any]

    @classmethod
    def of(cls, schema: dict[str, Any], run: Callable[..., str] | None = None) -> "OurTool":
        name, description, parameters = (schema["function"][key] for key in ("name", "description", "parameters"))
        return cls(name=name, description=description, args_schema=parameters, func=run, offered=schema)


def _our_schema(tool: Any) -> dict[str, Any] | None:
    return tool.offered if isinstance(tool, OurTool) else None


class OurCalls(AgentMiddleware):
    """Sends each call to our wrapper, unknown tools included, unless the framework brought the tool itself."""

    def wrap_tool_call(self, request: Any, handler: Callable[[Any], Any]) -> Any:
        if request.tool and not _our_schema(request.tool):
            return handler(request)
        call = request.tool_call
        result = request.runtime.context.call(call["name"], unpacked(call["args"]))
        return ToolMessage(result, tool_call_id=call["id"], name=call["name"])


@dataclass(frozen=True)
class LangGraph(Framework):
    lazy_imports = ("langchain_core.tracers.context", "langchain_core.tracers.stdout")

    def graph(self, tools: list[OurTool], instructions: str | None) -> Any:
        return create_agent(SeatedModel(), tools, system_prompt=instructions, middleware=[OurCalls()])

    def start(self, seat: Seat) -> Chat:
        graph = _compiled(self, json.dumps([tool.schema for tool in seat.tools]), seat.instructions)
        state: dict[str, Any] = {"messages": []}

        def chat(message: str) -> str:
            turn = state | {"messages": [*state["messages"], HumanMessage(message)]}
            # In its caller's context, a delegate's graph would run as a part of the caller's.
            state.update(Context().run(graph.invoke, turn, UNBOUNDED, context=seat))
            return str(state["messages"][-1].text)

        return chat


@lru_cache(maxsize=256)
def _compiled(framework: LangGraph, schemas: str, instructions: str) -> Any:
    """Compiling takes a third of a short trial's CPU time. A graph holds nothing of any trial."""
    return framework.graph([OurTool.of(schema) for schema in json.loads(schemas)], instructions or None)
