"""Everything that a worker needs to run one trial. It can be pickled."""

from dataclasses import dataclass

from maseval_hydra.config import Limits, ModelConfig
from maseval_hydra.plugins import Spec
from maseval_hydra.tasks.task import Task
from maseval_hydra.tasks.team import Agent, Team


@dataclass(frozen=True)
class System:
    """A condition with its seed: what all trials of one job share."""

    topology: Spec
    framework: Spec
    model: ModelConfig
    roles: dict[str, ModelConfig]
    user: ModelConfig | None
    user_turns: int
    limits: Limits
    seed: int
    world: Spec | None
    system_prompt: str | None

    def model_for(self, agent: Agent) -> ModelConfig:
        return self.roles.get(agent.name) or self.roles.get(agent.role or "") or self.model


@dataclass(frozen=True, slots=True)
class TrialSpec:
    id: str
    """A hash of all that can change what the system does."""
    grading_id: str
    """A hash of the evaluators and the judge."""
    pricing_id: str
    """A hash of the prices that the config gives."""
    task: Task
    task_hash: str
    team: Team
    system: System
    judge: ModelConfig | None

    @property
    def user(self) -> ModelConfig | None:
        return self.system.user if self.task.persona else None

    @property
    def toolsets(self) -> list[str | Spec]:
        return [*self.task.tools, *filter(None, [self.system.world])]

    def acting_models(self) -> list[ModelConfig]:
        return [*map(self.system.model_for, self.team.agents), *filter(None, [self.user])]
