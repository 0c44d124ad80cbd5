"""deepagents' `create_deep_agent`. Its own files live in the graph's state, and its sub-agent shares the seat."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from deepagents import create_deep_agent
from deepagents.backends import StateBackend
from deepagents.middleware.subagents import GENERAL_PURPOSE_SUBAGENT

from maseval_hydra.frameworks.langgraph import LangGraph, OurCalls, OurTool, SeatedModel


class AllOffered(OurCalls):
    """deepagents hides any tool named `execute` when it has no shell, even one that is not its own."""

    def __init__(self, ours: list[OurTool]) -> None:
        self.ours = ours

    def wrap_model_call(self, request: Any, handler: Callable[[Any], Any]) -> Any:
        offered = {tool.name: tool for tool in [*request.tools, *self.ours]}
        return handler(request.override(tools=list(offered.values())))


@dataclass(frozen=True)
class DeepAgents(LangGraph):
    def prepare(self) -> None:
        super().prepare()
        self.graph([], None)  # The first one imports each provider's caching middleware.

    def graph(self, tools: list[OurTool], instructions: str | None) -> Any:
        return create_deep_agent(
            SeatedModel(),
            tools,
            system_prompt=instructions,
            middleware=[AllOffered(tools)],
            subagents=[{**GENERAL_PURPOSE_SUBAGENT, "middleware": [AllOffered(tools)]}],
            backend=StateBackend(),
        )
