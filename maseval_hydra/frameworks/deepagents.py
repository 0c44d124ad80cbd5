"""deepagents' `create_deep_agent`. Its own files live in the graph's state, and its sub-agent shares the seat."""

from dataclasses import dataclass
from typing import Any

from deepagents import create_deep_agent
from deepagents.backends import StateBackend
from deepagents.middleware.subagents import GENERAL_PURPOSE_SUBAGENT

from maseval_hydra.frameworks.langgraph import LangGraph, OurCalls, OurTool, SeatedModel


@dataclass(frozen=True)
class DeepAgents(LangGraph):
    def prepare(self) -> None:
        self.graph([], None)  # The first one imports each provider's caching middleware.

    def graph(self, tools: list[OurTool], instructions: str | None) -> Any:
        return create_deep_agent(
            SeatedModel(),
            tools,
            system_prompt=instructions,
            middleware=[OurCalls()],
            subagents=[{**GENERAL_PURPOSE_SUBAGENT, "middleware": [OurCalls()]}],
            backend=StateBackend(),
        )
