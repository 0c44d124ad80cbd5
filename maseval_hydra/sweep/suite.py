"""The tasks of one selection, with what all jobs on them share: their hashes, and each topology's teams."""

from functools import cache

from pydantic import ValidationError

from maseval_hydra.environments.environment import TOOLSETS
from maseval_hydra.errors import InputError, explain, unknown
from maseval_hydra.identity import code_of, digest
from maseval_hydra.plugins import Spec, build_spec
from maseval_hydra.sweep.checks import TaskCheck
from maseval_hydra.tasks.task import Task
from maseval_hydra.tasks.team import Team
from maseval_hydra.topologies.base import ALL

WORLD = "world"


class Suite:
    def __init__(self, tasks: list[Task], check: TaskCheck) -> None:
        self.tasks, self.check = tasks, check
        self.hashes = [digest(task.content(), code_of(task.tools)) for task in tasks]
        self.rubrics = [digest(task.evaluators, code_of(task.evaluators), task.gold) for task in tasks]
        self._teams: dict[str, list[Team]] = {}

    def teams(self, spec: Spec) -> list[Team]:
        """Each task's team under a topology. Equal teams are one object."""
        if (key := digest(spec)) not in self._teams:
            toolsets = self.check.toolsets
            known = {ALL, WORLD, *TOOLSETS, *(name for names in toolsets.values() for name in names)}
            equip = cache(lambda team, names: _equipped(team, names, known))
            try:
                topology = build_spec(spec, "name")
                teams = [equip(topology.team(t, toolsets[t.id]), tuple(toolsets[t.id])) for t in self.tasks]
            except (InputError, ValidationError) as error:
                raise InputError(f"topology={spec.get('name')}: {explain(error)}") from error
            self._teams[key] = teams
        return self._teams[key]


def _equipped(team: Team, toolsets: tuple[str, ...], known: set[str]) -> Team:
    """An agent holds those of its toolsets that the task has. A world that nobody holds goes to all who have tools."""
    holders = [agent for agent in team.agents if agent.tools] or team.agents[:1]
    unheld = () if any({WORLD, ALL} & set(agent.tools) for agent in holders) else (WORLD,)
    agents = []
    for agent in team.agents:
        if strange := set(agent.tools) - known:
            raise InputError(f"agent {agent.name}: {unknown('toolset', min(strange), known)}")
        wanted = agent.tools + (unheld if agent in holders else ())
        agents.append(agent.model_copy(update={"tools": tuple(n for n in toolsets if n in wanted or ALL in wanted)}))
    return team.model_copy(update={"agents": tuple(agents)})
