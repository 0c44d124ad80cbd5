"""What a topology is given, and what it must do."""

from collections.abc import Mapping
from typing import Protocol

from maseval_hydra.tasks.task import Task
from maseval_hydra.tasks.team import Agent, Team

ALL = "all"


class Crew(Protocol):
    """A team at work in one trial."""

    team: Team

    def ask(self, agent: str, message: str) -> str:
        """Run one agent in the shared environment. It remembers what it was asked before."""

    def ask_apart(self, messages: Mapping[str, str]) -> dict[str, str]:
        """Run several agents at once, each in a copy of the environment that is its own for the whole trial."""

    def adopt(self, agent: str) -> None:
        """Make this agent's own copy of the environment the one that is graded."""


class Topology:
    copies_environment = False
    """Whether it uses `ask_apart`, which a world that cannot be reset rules out."""

    def team(self, task: Task, toolsets: list[str]) -> Team:
        """The agents for this task. Read only its `teams` and `tags`, never its evaluators or solution."""
        raise NotImplementedError

    def run(self, crew: Crew, message: str) -> str:
        """Answer one message from the user. Unless overridden, the team's first agent does."""
        return crew.ask(crew.team.agents[0].name, message)


def generalist(task: Task) -> Agent:
    """The agent that does the whole task alone: the task's own, or one with every tool."""
    return task.teams["single"].agents[0] if "single" in task.teams else Agent(name="assistant", tools=(ALL,))
