"""From configs to a plan: every trial of the sweep, checked before any money is spent."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any

from maseval_hydra.config import CONDITION_KEYS, REFERENCE, SWEEP_KEYS, Config
from maseval_hydra.errors import InputError, unknown
from maseval_hydra.identity import digest
from maseval_hydra.plugins import build_spec
from maseval_hydra.sweep.checks import TaskCheck, require_price
from maseval_hydra.sweep.job import Job, make_job, world_of
from maseval_hydra.sweep.suite import Suite
from maseval_hydra.tasks.load import load_tasks
from maseval_hydra.terminal import count
from maseval_hydra.trial.spec import TrialSpec

Planner = Callable[[Sequence[Config], Sequence[str]], "Plan"]


@dataclass
class Plan:
    settings: Config
    """Of this, only what holds for the whole sweep applies."""
    arguments: list[str]
    jobs: list[Job] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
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


def make_plan(configs: Sequence[Config], arguments: Sequence[str]) -> Plan:
    for key in SWEEP_KEYS:
        if any(getattr(config, key) != getattr(configs[0], key) for config in configs):
            raise InputError(f"{key} holds for the whole sweep, so it cannot have several values")
    # A local model answers one call at a time, and trials that took turns would evict one another's cached prompts.
    plan = Plan(configs[0], list(arguments), one_at_a_time=all(c.model.provider == "local" for c in configs))
    suites: dict[str, Suite] = {}
    jobs: dict[str, Job] = {}
    for config in configs:
        if (key := digest(config.tasks, config.world)) not in suites:
            suites[key] = _load_suite(config, plan)
        job = make_job(config, suites[key])
        _check_models(config, job, plan)
        _check_world(config, plan)
        jobs[job.id] = job
    plan.jobs, plan.notices = list(jobs.values()), list(dict.fromkeys(plan.notices))
    _check_roles(configs, plan)
    _label(plan.jobs)
    return plan


def _load_suite(config: Config, plan: Plan) -> Suite:
    check = TaskCheck(world_of(config))
    tasks = load_tasks(config.tasks, check)
    plan.classes |= check.classes
    plan.notices += [f"Task {task.id}: {warning}" for task in tasks for warning in check.warnings.get(task.id, [])]
    return Suite(tasks, check)


def _check_models(config: Config, job: Job, plan: Plan) -> None:
    system = job.trials[0].system
    acting = [system.model_for(agent) for agent in job.agents]
    judges = {spec.judge.id: spec.judge for spec in job.trials if spec.judge}
    for model in acting if config.limits.usd else []:
        require_price(model, "limits.usd")
    for model in [*acting, *judges.values(), *filter(None, [system.user])] if config.budget_usd else []:
        require_price(model, "budget_usd")
    tested = {model.id for model in acting}
    for judge in tested & judges.keys():
        plan.notices.append(f"The judge, {judge}, is also under test: models tend to favour their own answers.")
    if REFERENCE in tested and (unsolved := sum(not spec.task.solution for spec in job.trials)):
        plan.notices.append(f"model=reference has no worked solution for {count(unsolved, 'task')}, which will fail.")


def _check_world(config: Config, plan: Plan) -> None:
    if not config.world:
        return
    from maseval_hydra.environments.world import is_url

    if is_url(config.world):
        if build_spec(config.topology, "name").copies_environment:
            raise InputError(
                f"topology={config.topology.get('name')} needs a copy of the world for each agent, "
                "which a URL cannot give; give the world as a script or a command"
            )
        plan.one_at_a_time = True
        plan.notices.append("A world at a URL cannot be reset: trials run one at a time, and see earlier changes.")


def _check_roles(configs: Sequence[Config], plan: Plan) -> None:
    if given := {role for config in configs for role in config.roles}:
        roles = {name for job in plan.jobs for agent in job.agents for name in (agent.name, agent.role) if name}
        if given - roles:
            raise InputError(f"roles: {unknown('role', min(given - roles), roles)}")


def _label(jobs: list[Job]) -> None:
    """Name each job by its condition, and by whatever else sets it apart from the jobs with the same."""
    alike: dict[tuple[str, ...], list[Job]] = {}
    for job in jobs:
        alike.setdefault(tuple(str(job.params.get(key)) for key in CONDITION_KEYS), []).append(job)
    for names, group in alike.items():
        keys = dict.fromkeys(key for job in group for key in job.params)
        differing = [key for key in keys if any(job.params.get(key) != group[0].params.get(key) for job in group)]
        for job in group:
            job.label = " ".join([*names, *(f"{key}={str(job.params.get(key))[:40]}" for key in differing)])
