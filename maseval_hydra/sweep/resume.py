"""Hold a plan against the journal: what is reused, what is only graded again, and what must run."""

from collections.abc import Sequence
from dataclasses import dataclass

from maseval_hydra.records import GRADED
from maseval_hydra.secrets import without_secrets
from maseval_hydra.sweep.job import Job
from maseval_hydra.sweep.plan import Plan
from maseval_hydra.terminal import plain
from maseval_hydra.tracking.journal import Attempt, Journal, Member
from maseval_hydra.trial.run import FAULTS_OF_OTHERS
from maseval_hydra.trial.spec import TrialSpec


@dataclass(frozen=True, slots=True)
class Item:
    job: Job
    spec: TrialSpec
    latest: int | None = None
    """The record that stands for the trial until something better is there."""
    usable: bool = False
    """Whether that record holds the system's finished work, so that it need not act again."""
    reused: bool = False
    """Whether it is also graded and priced as this job asks."""

    def member(self) -> Member:
        spec = self.spec
        return Member(spec.id, self.job.id, spec.task.id, spec.task_hash, spec.task.tags, self.latest, not self.reused)


def assess(job: Job, spec: TrialSpec, attempts: Sequence[Attempt]) -> Item:
    usable = [a for a in attempts if not a.retired and a.status not in FAULTS_OF_OTHERS]
    graded = [a for a in usable if a.status in GRADED and a.grading_id == spec.grading_id]
    priced = [a for a in graded if a.pricing_id == spec.pricing_id]
    best = next(iter(priced or graded or usable or attempts), None)
    return Item(job, spec, best.seq if best else None, bool(usable), bool(priced))


def items_of(plan: Plan, journal: Journal | None) -> list[Item]:
    return [assess(job, spec, journal.attempts(spec.id) if journal else []) for job, spec in plan.interleaved()]


def enrol(plan: Plan, items: Sequence[Item], journal: Journal, uri: str | None) -> None:
    """Write down what the sweep asks for."""
    sweep = {"id": plan.id, "experiment": plan.settings.name, "arguments": plan.arguments}
    sweep_state = {"store": uri and without_secrets(uri), "renewing": plan.settings.fresh}
    jobs = [{"id": job.id, "label": plain(job.label), "params": job.params, "tags": job.tags} for job in plan.jobs]
    journal.begin({**sweep, **sweep_state}, jobs, (item.member() for item in items))
