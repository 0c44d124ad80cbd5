"""Agents, their tools and who may call whom: plain data."""

from graphlib import CycleError, TopologicalSorter
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from maseval_hydra.config import Schema, as_list
from maseval_hydra.errors import unknown
from maseval_hydra.records import JUDGE, USER

Names = Annotated[tuple[str, ...], BeforeValidator(as_list)]


def _callable_name(name: str) -> str:
    if not (name.isascii() and name.isidentifier() and len(name) <= 64):
        raise ValueError(
            f"{name!r} becomes a tool's name, so use up to 64 letters, digits and _, starting with a letter"
        )
    return name


class Agent(Schema):
    name: Annotated[str, AfterValidator(_callable_name)]
    instructions: str = ""
    description: str = ""
    """What an agent that may delegate to this one is told about it."""
    tools: Names = ()
    """Toolsets of the task, by name; `all` for all of them."""
    delegates: Names = ()
    role: str | None = None
    """Picks a model from the config's `roles`, where the agent's name picks none."""


class Team(Schema):
    agents: tuple[Agent, ...] = Field(min_length=1, max_length=100)
    """The first one leads: it gets the prompt, unless the topology says otherwise."""
    max_depth: int | None = Field(default=None, ge=1, le=20)
    """The longest chain of delegations. Agents that can reach one another in a circle need it."""

    def __getitem__(self, name: str) -> Agent:
        return next(agent for agent in self.agents if agent.name == name)

    @model_validator(mode="after")
    def _is_whole(self) -> "Team":
        names = [agent.name for agent in self.agents]
        for agent in self.agents:
            if names.count(agent.name) > 1 or agent.name in (JUDGE, USER, "final_answer"):
                raise ValueError(f"the agent name {agent.name!r} is taken; choose another")
            for delegate in agent.delegates:
                if delegate not in names:
                    raise ValueError(f"{agent.name} delegates to {unknown('agent', delegate, names)}")
        if self.max_depth is None:
            try:
                TopologicalSorter({agent.name: agent.delegates for agent in self.agents}).prepare()
            except CycleError as error:
                circle = " -> ".join(reversed(error.args[1]))
                raise ValueError(f"delegation goes in a circle ({circle}); break it, or set max_depth") from None
        return self
