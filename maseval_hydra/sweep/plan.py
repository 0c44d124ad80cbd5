"""From configs to a plan: every trial of the sweep, checked, each with its identity."""

import subprocess
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import zip_longest
from typing import Any

from pydantic import ValidationError

from maseval_hydra.config import REFERENCE, SWEEP_KEYS, Config, ModelConfig
from maseval_hydra.environments.environment import TOOLSETS
from maseval_hydra.errors import InputError, explain, unknown
from maseval_hydra.identity import code_of, digest
from maseval_hydra.plugins import Spec, build_spec
from maseval_hydra.secrets import redact, without_secrets
from maseval_hydra.sweep.checks import TaskCheck, framework_versions, installed, require_price
from maseval_hydra.sweep.compose import flatten
from maseval_hydra.tasks.load import load_tasks
from maseval_hydra.tasks.task import Task
from maseval_hydra.tasks.team import Team
from maseval_hydra.terminal import count
from maseval_hydra.topologies.base import ALL
from maseval_hydra.trial.spec import System, TrialSpec

Planner = Callable[[Sequence[Config], Sequence[str]], "Plan"]
NAMED = {"topology.name": "topology", "framework.name": "framework", "model.id": "model"}


@dataclass
class Job:
    id: str
    params: dict[str, Any]
    tags: dict[str, str]
    trials: list[TrialSpec]
    label: str = ""


@dataclass
class Plan:
    settings: Config
    """Of this, only what holds for the whole sweep applies."""
    arguments: list[str]
    jobs: list[Job] = field(default_factory=list)
    notices: dict[str, None] = field(default_factory=dict)
    classes: set[Any] = field(default_factory=set)
    """The toolsets and evaluators in use."""
    one_at_a_time: bool = False
    only_grade: set[str] | None = None
    """If given, no agent runs, and only the stored trials with these ids are graded."""

    @property
    def id(self) -> str:
        return digest(self.settings.name, sorted(job.id for job in self.jobs))

    def interleaved(self) -> Iterator[tuple[Job, TrialSpec]]:
        """Task by task, so that a sweep cut short is still paired, and a provider's bad hour hits all jobs alike."""
        for specs in zip_longest(*(job.trials for job in self.jobs)):
            yield from ((job, spec) for job, spec in zip(self.jobs, specs, strict=True) if spec)


@dataclass
class Suite:
    """The tasks of one selection, with what all jobs on them share."""

    tasks: list[Task]
    check: TaskCheck
    hashes: list[str]
    rubrics: list[str]
    teams: dict[str, list[tuple[Team, str]]] = field(default_factory=dict)

    @classmethod
    def of(cls, tasks: list[Task], check: TaskCheck) -> "Suite":
        hashes = [digest(task.content(), code_of(task.tools)) for task in tasks]
        return cls(tasks, check, hashes, [digest(t.evaluators, code_of(t.evaluators), t.gold) for t in tasks])


def make_plan(configs: Sequence[Config], arguments: Sequence[str]) -> Plan:
    for key in SWEEP_KEYS:
        if any(getattr(config, key) != getattr(configs[0], key) for config in configs):
            raise InputError(f"{key} holds for the whole sweep, so it cannot have several values")
    plan = Plan(configs[0], list(arguments))
    suites: dict[str, Suite] = {}
    jobs: dict[str, Job] = {}
    for config in configs:
        if (key := digest(config.tasks, config.world)) not in suites:
            suites[key] = _suite(config, plan)
        job = make_job(config, suites[key], plan)
        jobs[job.id] = job
    plan.jobs = list(jobs.values())
    _label(plan.jobs)
    # A local model answers one call at a time, and trials that took turns would evict one another's cached prompts.
    plan.one_at_a_time |= all(config.model.provider == "local" for config in configs)
    teams = {id(spec.team): spec.team for job in plan.jobs for spec in job.trials}.values()
    roles = {name for team in teams for agent in team.agents for name in (agent.name, agent.role) if name}
    if strange := {role for config in configs for role in config.roles} - roles:
        raise InputError(f"roles: {unknown('role', min(strange), roles)}")
    return plan


def _world(config: Config) -> Spec | None:
    target = "maseval_hydra.environments.world.World"
    return {"_target_": target, "name": "world", "address": config.world} if config.world else None


def _suite(config: Config, plan: Plan) -> Suite:
    check = TaskCheck(_world(config))
    tasks = load_tasks(config.tasks, check)
    plan.classes |= check.classes
    for task in tasks:
        plan.notices |= {f"Task {task.id}: {warning}": None for warning in check.warnings.get(task.id, [])}
    return Suite.of(tasks, check)


def make_job(config: Config, suite: Suite, plan: Plan) -> Job:
    user = config.user if config.user.id else None
    system = System(
        config.topology, config.framework, config.model, config.role_models(), user, config.user_turns,
        config.limits, config.seed, _world(config), config.system_prompt,
    )  # fmt: skip
    versions, teams = framework_versions(config.framework), _teams(config, suite)
    unnamed = [{k: v for k, v in spec.items() if k != "name"} for spec in (config.topology, config.framework)]
    shared = digest(
        unnamed,
        code_of(unnamed),
        versions,
        config.limits,
        config.seed,
        config.system_prompt,
        _world_identity(config, plan),
    )
    judges = {
        name: config.judge.model_copy(update={"id": ModelConfig(id=config.judge.id or name).id})
        for name in {task.judge for task in suite.tasks}
    }
    judging = {name: digest(_behaviour(judge)) for name, judge in judges.items()}
    casts = {
        key: digest([_behaviour(system.model_for(agent), config) for agent in team.agents])
        for key, team in {key: team for team, key in teams}.items()
    }
    with_user = digest(_behaviour(config.user), config.user_turns) if user else ""
    pricing_id = digest([model.price for model in (config.model, *system.roles.values(), config.judge, config.user)])
    trials = []
    for task, task_hash, rubric, (team, team_hash) in zip(suite.tasks, suite.hashes, suite.rubrics, teams, strict=True):
        judge = judges[task.judge] if task.id in suite.check.judged and judges[task.judge].id else None
        if not judge and suite.check.judged.get(task.id):
            raise InputError(f"task {task.id} has points that only a judge can give; set judge.id=MODEL")
        trial_id = digest(shared, task_hash, team_hash, casts[team_hash], with_user if task.persona else "")
        grading_id = digest(rubric, judging[task.judge]) if judge else rubric
        trials.append(TrialSpec(trial_id, grading_id, pricing_id, task, task_hash, team, system, judge))
    _check_models(config, trials, plan)
    params = redact(flatten(config.model_dump()))
    job_id = digest(redact(config.model_dump(exclude=set(SWEEP_KEYS), exclude_defaults=True)))
    return Job(job_id, params, environment_tags() | {f"version.{name}": v for name, v in versions.items()}, trials)


def _behaviour(model: ModelConfig, config: Config | None = None) -> Any:
    """What of a model's config can change its replies. Its price does only where a trial stops at a dollar limit."""
    price = model.price if config and config.limits.usd else None
    return (
        model.id,
        without_secrets(model.api_base or ""),
        model.temperature,
        model.max_tokens,
        redact(model.params),
        price,
    )


def _world_identity(config: Config, plan: Plan) -> str | None:
    if not config.world:
        return None
    from maseval_hydra.environments.world import is_url, world_identity

    if is_url(config.world):
        if build_spec(config.topology, "name").copies_environment:
            raise InputError(
                f"topology={config.topology.get('name')} needs a copy of the world for each agent, "
                "which a URL cannot give; give the world as a script or a command"
            )
        plan.one_at_a_time = True
        plan.notices["A world at a URL cannot be reset: trials run one at a time, and each sees earlier changes."] = (
            None
        )
    return world_identity(config.world)


def _teams(config: Config, suite: Suite) -> list[tuple[Team, str]]:
    """Each task's team and its hash. Equal teams are one object."""
    if (key := digest(config.topology)) not in suite.teams:
        known = {ALL, *TOOLSETS, *(name for names in suite.check.toolsets.values() for name in names)}
        equip = cache(lambda team, toolsets: _equipped(team, toolsets, known))
        try:
            topology = build_spec(config.topology, "name")
            toolsets = [suite.check.toolsets[task.id] for task in suite.tasks]
            suite.teams[key] = [
                equip(topology.team(task, names), tuple(names))
                for task, names in zip(suite.tasks, toolsets, strict=True)
            ]
        except (InputError, ValidationError) as error:
            raise InputError(f"topology={config.topology.get('name')}: {explain(error)}") from error
    return suite.teams[key]


def _equipped(team: Team, toolsets: tuple[str, ...], known: set[str]) -> tuple[Team, str]:
    """An agent holds those of its toolsets that the task has. A world that nobody holds goes to all who have tools."""
    holders = [agent for agent in team.agents if agent.tools] or team.agents[:1]
    unheld = () if any({"world", ALL} & set(agent.tools) for agent in holders) else ("world",)
    agents = []
    for agent in team.agents:
        if strange := set(agent.tools) - known - {"world"}:
            raise InputError(f"agent {agent.name}: {unknown('toolset', min(strange), known)}")
        wanted = agent.tools + (unheld if agent in holders else ())
        agents.append(agent.model_copy(update={"tools": tuple(n for n in toolsets if n in wanted or ALL in wanted)}))
    team = team.model_copy(update={"agents": tuple(agents)})
    return team, digest(team)


def _check_models(config: Config, trials: list[TrialSpec], plan: Plan) -> None:
    system = trials[0].system
    agents = [agent for team in {id(spec.team): spec.team for spec in trials}.values() for agent in team.agents]
    acting = {id(model): model for model in map(system.model_for, agents)}.values()
    judges = {id(spec.judge): spec.judge for spec in trials if spec.judge}.values()
    for model in acting if config.limits.usd else []:
        require_price(model, "limits.usd")
    for model in [*acting, *judges, *filter(None, [system.user])] if config.budget_usd else []:
        require_price(model, "budget_usd")
    for judge in judges:
        if judge.id in {model.id for model in acting}:
            plan.notices[f"The judge, {judge.id}, is also under test: models tend to favour their own answers."] = None
    if any(model.id == REFERENCE for model in acting) and (unsolved := sum(not spec.task.solution for spec in trials)):
        plan.notices[
            f"model=reference has no worked solution to play for {count(unsolved, 'task')}, which will fail."
        ] = None


def _label(jobs: list[Job]) -> None:
    """Name each job by its condition, and by whatever else sets it apart from the jobs with the same."""
    alike: dict[tuple[str, ...], list[Job]] = {}
    for job in jobs:
        alike.setdefault(tuple(str(job.params.get(key)) for key in NAMED), []).append(job)
    for names, group in alike.items():
        keys = dict.fromkeys(key for job in group for key in job.params)
        differing = [key for key in keys if any(job.params.get(key) != group[0].params.get(key) for job in group)]
        for job in group:
            job.label = " ".join([*names, *(f"{key}={str(job.params.get(key))[:40]}" for key in differing)])


@cache
def environment_tags() -> dict[str, str]:
    tags = {"version.python": sys.version.split()[0]}
    tags |= {f"version.{name}": installed(name) for name in ("maseval-hydra", "litellm", "hydra-core")}
    try:
        git = ["git", "describe", "--always", "--dirty", "--abbrev=40", "--exclude=*"]
        commit = subprocess.run(git, capture_output=True, text=True, check=True).stdout.strip()
    except (OSError, subprocess.CalledProcessError):
        return tags
    return tags | {"git.commit": commit.removesuffix("-dirty"), "git.dirty": str(commit.endswith("-dirty")).lower()}
