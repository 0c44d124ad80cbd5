"""One config on one suite: a job, and the identity of each of its trials."""

import subprocess
import sys
from dataclasses import dataclass
from functools import cache
from typing import Any

from maseval_hydra.config import REFERENCE, SWEEP_KEYS, Config, ModelConfig, flatten
from maseval_hydra.errors import InputError
from maseval_hydra.identity import code_of, digest
from maseval_hydra.plugins import Spec, locate
from maseval_hydra.secrets import redact, without_secrets
from maseval_hydra.sweep.checks import framework_versions, installed
from maseval_hydra.sweep.suite import WORLD, Suite
from maseval_hydra.tasks.team import Agent, Team
from maseval_hydra.trial.spec import System, TrialSpec

WORLD_MODULE = "maseval_hydra.environments.world"  # Named, not imported: it loads the MCP SDK.


@dataclass
class Job:
    id: str
    params: dict[str, Any]
    tags: dict[str, str]
    trials: list[TrialSpec]
    label: str = ""

    @property
    def agents(self) -> list[Agent]:
        return [agent for team in {id(spec.team): spec.team for spec in self.trials}.values() for agent in team.agents]


def world_of(config: Config) -> Spec | None:
    return {"_target_": f"{WORLD_MODULE}.World", "name": WORLD, "address": config.world} if config.world else None


def make_job(config: Config, suite: Suite) -> Job:
    versions = framework_versions(config.framework)
    return Job(
        id=digest(redact(config.model_dump(exclude=set(SWEEP_KEYS), exclude_defaults=True))),
        params=redact(flatten(config.model_dump())),
        tags=_provenance() | {f"version.{name}": version for name, version in versions.items()},
        trials=_trials(config, suite, versions),
    )


def _trials(config: Config, suite: Suite, versions: dict[str, str]) -> list[TrialSpec]:
    system = System(
        topology=config.topology,
        framework=config.framework,
        model=config.model,
        roles=config.role_models(),
        user=config.user if config.user.id else None,
        user_turns=config.user_turns,
        limits=config.limits,
        seed=config.seed,
        world=world_of(config),
        system_prompt=config.system_prompt,
    )
    unnamed = [{k: v for k, v in spec.items() if k != "name"} for spec in (config.topology, config.framework)]
    world = config.world and locate(f"{WORLD_MODULE}.world_identity")(config.world)
    shared = digest(unnamed, code_of(unnamed), versions, config.limits, config.seed, config.system_prompt, world)
    with_user = digest(_behaviour(config.user), config.user_turns) if system.user else ""
    pricing_id = digest([model.price for model in (config.model, *system.roles.values(), config.judge, config.user)])

    @cache
    def cast(team: Team) -> tuple[str, bool]:
        """A hash of the team and its models, and whether any of them plays the task's solution."""
        models = list(map(system.model_for, team.agents))
        prices = [model.price for model in models] if config.limits.usd else None  # They decide where a trial stops.
        return digest(team, list(map(_behaviour, models)), prices), any(model.id == REFERENCE for model in models)

    @cache
    def judge_for(named_in_file: str | None) -> tuple[ModelConfig | None, str]:
        judge = ModelConfig.model_validate(config.judge.model_dump() | {"id": config.judge.id or named_in_file})
        return judge if judge.id else None, digest(_behaviour(judge))

    trials = []
    rows = zip(suite.tasks, suite.hashes, suite.rubrics, suite.teams(config.topology), strict=True)
    for task, task_hash, rubric, team in rows:
        judge, judge_hash = judge_for(task.judge) if task.id in suite.check.judged else (None, "")
        if not judge and suite.check.judged.get(task.id):
            raise InputError(f"task {task.id} has points that only a judge can give; set judge.id=MODEL")
        team_hash, plays = cast(team)
        trial_id = digest(
            shared, task_hash, team_hash, with_user if task.persona else "", task.solution if plays else ""
        )
        grading_id = digest(rubric, judge_hash) if judge else rubric
        trials.append(TrialSpec(trial_id, grading_id, pricing_id, task, task_hash, team, system, judge))
    return trials


def _behaviour(model: ModelConfig) -> Any:
    """What of a model's config can change its replies."""
    return model.id, without_secrets(model.api_base or ""), model.temperature, model.max_tokens, redact(model.params)


@cache
def _provenance() -> dict[str, str]:
    tags = {"version.python": sys.version.split()[0]}
    tags |= {f"version.{name}": installed(name) for name in ("maseval-hydra", "litellm", "hydra-core")}
    try:
        git = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
        commit = subprocess.run(git, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return tags
    return tags | {"git.commit": commit.removesuffix("-dirty"), "git.dirty": str(commit.endswith("-dirty")).lower()}
