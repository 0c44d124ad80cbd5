"""Agents in sequence."""

from dataclasses import dataclass

from maseval_hydra.tasks.task import Task
from maseval_hydra.tasks.team import Agent, Team
from maseval_hydra.topologies.base import Crew, Topology


@dataclass(frozen=True)
class Pipeline(Topology):
    """Each stage gets the request and what the stages before it wrote. The last one's reply is the answer."""

    stages: tuple[Agent, ...]

    def team(self, task: Task, toolsets: list[str]) -> Team:
        return Team(agents=self.stages)

    def run(self, crew: Crew, message: str) -> str:
        for stage in self.stages:
            reply = crew.ask(stage.name, message)
            message += f"\n\nThe {stage.name} wrote:\n{reply}"
        return reply
