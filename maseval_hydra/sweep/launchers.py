"""Run a sweep's jobs through a launcher of Hydra's, in place of our one pool.

The sweep is still planned, summed up and copied to MLflow by the command. Each job plans itself again, wherever the
launcher puts it, and adds its trials to the same journal.
"""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import chdir, closing
from functools import partial
from pathlib import Path

from hydra._internal.hydra import Hydra
from omegaconf import DictConfig

from maseval_hydra import runtime
from maseval_hydra.sweep.callbacks import Callbacks
from maseval_hydra.sweep.compose import checked, enter_working_folder
from maseval_hydra.sweep.driver import Driver
from maseval_hydra.sweep.plan import Plan, make_plan
from maseval_hydra.sweep.resume import items_of
from maseval_hydra.tracking.journal import Journal


def chosen_launcher(
    app: Hydra, hydra: DictConfig, name: str, overrides: Sequence[str]
) -> Callable[[Plan], None] | None:
    """None unless the user chose a launcher."""
    named = any(override.startswith("hydra/launcher=") for override in overrides)
    if not named and hydra.runtime.choices["hydra/launcher"] == "basic":
        return None

    def launch(plan: Plan) -> None:
        labels = {job.id: job.label for job in plan.jobs}
        job = partial(run_job, Path.cwd(), os.getpid(), plan.id, labels)
        app.multirun(name, job, list(overrides), with_log_configuration=False)

    return launch


def run_job(folder: Path, command: int, sweep_id: str, labels: dict[str, str], config: DictConfig) -> None:
    if os.getppid() == command:
        runtime.in_thread(partial(_exit_with, command))
    with chdir(folder), closing(Journal()) as journal:
        try:
            enter_working_folder()
            plan = make_plan([checked(config)], [])
            plan.jobs[0].label = labels[plan.jobs[0].id]
            if due := [item for item in items_of(plan, journal) if not item.reused]:
                Driver(sweep_id, plan, due, Callbacks(plan.settings.callbacks)).run(journal)
        finally:
            runtime.close_all()


def _exit_with(command: int) -> None:
    """A launcher's worker would otherwise go on spending after the command was killed."""
    while os.getppid() == command:
        time.sleep(0.2)
    os._exit(1)
