"""Teams whose leader answers, with the help of any agents that it may delegate to."""

from dataclasses import dataclass

from maseval_hydra.errors import InputError
from maseval_hydra.tasks.task import Task
from maseval_hydra.tasks.team import Agent, Team
from maseval_hydra.topologies.base import Topology, generalist

ORCHESTRATOR = (
    "You lead a team and have no tools but its specialists. They do not see the user's request or one another's "
    "work, so give each all the facts that it needs. Then answer the user yourself, in the form they asked for."
)
SPECIALIST = (
    "You are the specialist for {}. Do what you are asked with your tools, and report the facts that you found."
)


@dataclass(frozen=True)
class Single(Topology):
    """One agent with every tool."""

    def team(self, task: Task, toolsets: list[str]) -> Team:
        return task.teams.get("single") or Team(agents=(generalist(task),))


@dataclass(frozen=True)
class Multi(Topology):
    """An orchestrator with no tools of its own, and specialists: the task's own, or one for each toolset."""

    def team(self, task: Task, toolsets: list[str]) -> Team:
        lead, *others = task.teams["multi"].agents if "multi" in task.teams else _one_for_each(toolsets)
        agents = [_in_role(lead, "orchestrator"), *(_in_role(agent, "specialist") for agent in others)]
        return Team(agents=tuple(agents), max_depth=task.teams["multi"].max_depth if "multi" in task.teams else None)


@dataclass(frozen=True)
class Hybrid(Multi):
    """As `multi`, and specialists may consult one another."""

    max_depth: int = 2

    def team(self, task: Task, toolsets: list[str]) -> Team:
        lead, *specialists = super().team(task, toolsets).agents
        consulting = [
            agent.model_copy(update={"delegates": tuple(other.name for other in specialists if other is not agent)})
            for agent in specialists
        ]
        return Team(agents=(lead, *consulting), max_depth=self.max_depth)


@dataclass(frozen=True)
class Written(Topology):
    """A team written in YAML."""

    agents: tuple[Agent, ...]
    max_depth: int | None = None

    def team(self, task: Task, toolsets: list[str]) -> Team:
        team = Team(agents=self.agents, max_depth=self.max_depth)
        called = {name for agent in self.agents for name in agent.delegates}
        if idle := [agent.name for agent in self.agents[1:] if agent.name not in called]:
            raise InputError(f"nobody delegates to {', '.join(idle)}; the first agent leads, so give it `delegates`")
        return team


def _one_for_each(toolsets: list[str]) -> list[Agent]:
    specialists = [
        Agent(name=f"{name.replace('-', '_')}_specialist", instructions=SPECIALIST.format(name), tools=(name,))
        for name in toolsets
    ] or [Agent(name="general_specialist", instructions="Do what you are asked, and report the result.")]
    names = tuple(agent.name for agent in specialists)
    return [Agent(name="orchestrator", instructions=ORCHESTRATOR, delegates=names), *specialists]


def _in_role(agent: Agent, role: str) -> Agent:
    return agent.model_copy(update={"role": agent.role or role})
