"""A plan that grades traces made elsewhere against one case."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from maseval_hydra.config import Config, TaskSelection
from maseval_hydra.errors import InputError, explain
from maseval_hydra.identity import digest
from maseval_hydra.records import TrialRecord
from maseval_hydra.sweep.checks import TaskCheck
from maseval_hydra.sweep.job import make_job
from maseval_hydra.sweep.plan import Plan
from maseval_hydra.sweep.suite import Suite
from maseval_hydra.tasks.files import parse
from maseval_hydra.tasks.load import load_tasks
from maseval_hydra.tasks.readers import any_agent
from maseval_hydra.tasks.task import Task
from maseval_hydra.tracking.journal import Journal
from maseval_hydra.trial.foreign import record_of

EXTERNAL = "external"


def plan_traces(traces: Sequence[Path], case: Path, configs: Sequence[Config], arguments: Sequence[str]) -> Plan:
    """Each trace goes into the journal as a trial that is yet to be graded, in a job for its model."""
    config, fields = configs[0], _case(case)
    stems = [path.stem for path in traces]
    by_model: defaultdict[str, list[TrialRecord]] = defaultdict(list)
    for path in dict.fromkeys(traces):
        record = _record(path, path.stem if stems.count(path.stem) == 1 else str(path))
        by_model[next((span.name for span in record.spans if span.kind == "model"), "unknown")].append(record)
    plan, stored = Plan(config, list(arguments)), []
    for model, records in by_model.items():
        check = TaskCheck(None)
        try:
            tasks = [
                Task.model_validate(fields | {"id": record.task_id, "prompt": record.prompt}) for record in records
            ]
        except ValidationError as error:
            raise InputError(f"{case}: {explain(error)}") from None
        if faults := [f"{case}: {fault}" for task in tasks for fault in check(task)]:
            raise InputError.listing(list(dict.fromkeys(faults)))
        job = make_job(
            config.model_copy(update={"model": config.model.model_copy(update={"id": model})}), Suite(tasks, check)
        )
        job.id, job.label = digest(job.id, str(case), [record.task_id for record in records]), f"{EXTERNAL} {model}"
        job.trials = [replace(spec, id=record.trial_id) for spec, record in zip(job.trials, records, strict=True)]
        kept = {
            key: value for key, value in job.params.items() if key.startswith(("judge.", "name", "seed", "model.id"))
        }
        job.params = kept | {"topology.name": EXTERNAL, "framework.name": EXTERNAL, "tasks.path": str(case)}
        job.tags = {name: value for name, value in job.tags.items() if name == "version.maseval-hydra"}
        stored += [
            replace(record, pricing_id=spec.pricing_id) for spec, record in zip(job.trials, records, strict=True)
        ]
        plan.jobs.append(job)
        plan.classes |= check.classes
    plan.only_grade = {record.trial_id for record in stored}
    with closing(Journal()) as journal, journal.transaction():
        for record in stored:
            if not journal.attempts(record.trial_id):
                journal.append(record)
    return plan


def _case(path: Path) -> dict[str, Any]:
    if any_agent.matches(data := parse(path)):
        return any_agent.fields(data, path)
    tasks = load_tasks(TaskSelection(path=str(path)))
    if len(tasks) > 1:
        raise InputError(f"{path} holds {len(tasks)} tasks; --case takes a file with one")
    return tasks[0].model_dump()


def _record(path: Path, task_id: str) -> TrialRecord:
    try:
        return record_of(parse(path), task_id)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise InputError(
            f"{path} is not a trace that can be graded ({cause}); give a list of spans, or {{spans, final_output}}"
        ) from error
