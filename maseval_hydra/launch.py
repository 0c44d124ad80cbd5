"""A sweep from start to end: compose, plan, run, and sum up."""

import importlib
import os
import shlex
import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from typing import TYPE_CHECKING

from filelock import Timeout

from maseval_hydra import runtime
from maseval_hydra.config import Config
from maseval_hydra.errors import InputError, explain
from maseval_hydra.secrets import without_secrets
from maseval_hydra.sweep.callbacks import Callbacks
from maseval_hydra.sweep.compose import compose, hydra_app
from maseval_hydra.sweep.driver import Driver
from maseval_hydra.sweep.plan import Plan, Planner, make_plan
from maseval_hydra.sweep.preview import preview, workload
from maseval_hydra.sweep.resume import enrol, items_of
from maseval_hydra.terminal import count, out, plain, tell
from maseval_hydra.tracking.exporter import Exporter
from maseval_hydra.tracking.journal import JOURNAL, Journal

if TYPE_CHECKING:
    import pandas as pd

    from maseval_hydra.analysis.closing import View

MAX_NOTICES = 20
Elsewhere = Callable[[Plan], None]


def run(overrides: Sequence[str] = ()) -> "pd.DataFrame":
    """Run a sweep, as the command does with these overrides and `-m`, and return one row for each trial.

    Raises InputError for a mistake in the input. Trials that were not graded have a null `passed`.
    """
    import pandas as pd

    words = shlex.split(overrides) if isinstance(overrides, str) else overrides
    given = [word for word in words if word not in ("-m", "--multirun")]
    with hydra_app(given) as app:
        _, configs = compose(app, given, multirun=True)
    frame = launch(configs, ["-m", *given])
    return pd.DataFrame() if frame is None else frame[frame["status"] != "not_run"].reset_index(drop=True)


def launch(
    configs: Sequence[Config],
    arguments: Sequence[str],
    planner: Planner | None = None,
    elsewhere: Elsewhere | None = None,
    view: "View | None" = None,
) -> "pd.DataFrame | None":
    """Every planned trial's row, or None after a dry run.

    `elsewhere` runs the trials in place of this process, and `view` is printed in place of the usual summary.
    """
    settings = configs[0]
    uri = settings.tracking.uri or os.environ.get("MLFLOW_TRACKING_URI")
    with _storage_errors(), ExitStack() as stack:
        stack.callback(runtime.close_all)
        exporter = None if settings.dry_run else stack.enter_context(closing(Exporter(JOURNAL.absolute(), uri)))
        plan, callbacks = (planner or make_plan)(configs, arguments), Callbacks(settings.callbacks)
        for notice in plan.notices[:MAX_NOTICES]:
            tell(notice, "yellow")
        if len(plan.notices) > MAX_NOTICES:
            tell(f"And {len(plan.notices) - MAX_NOTICES:,} more notices.", "yellow")
        if not exporter:
            preview(plan, stack.enter_context(closing(Journal())) if JOURNAL.exists() else None)
            return None
        journal = stack.enter_context(closing(Journal()))
        stack.enter_context(_alone(journal, plan))
        run_trials = _prepare(plan, journal, callbacks, elsewhere, uri)
        exporter.follow(plan.id)
        callbacks.call("on_sweep_start", plan)
        # pandas loads while the trials wait for their models.
        _, closing_module = runtime.in_thread(lambda: importlib.import_module("maseval_hydra.analysis.closing"))
        run_trials()
        frame: pd.DataFrame = closing_module.result().sum_up(plan, journal, view)
        callbacks.call("on_sweep_end", frame)
        if failure := exporter.finish():
            tell(f"MLflow is not up to date: {failure}", "yellow")
            tell(f"The trials are safe in {JOURNAL}, and the next run fills it in.", "yellow")
        else:
            own = f" tracking.uri={without_secrets(settings.tracking.uri)}" if settings.tracking.uri else ""
            out.print(plain(f"Open in MLflow: maseval-hydra ui{own}"), soft_wrap=True)
        return frame


def _prepare(
    plan: Plan, journal: Journal, callbacks: Callbacks, elsewhere: Elsewhere | None, uri: str | None
) -> Callable[[], object]:
    """Get ready for the trials that are due, and only then write to the journal. Returns what runs them."""
    renew = plan.settings.fresh and not journal.is_renewing(plan.id)
    items = items_of(plan, None if renew else journal)
    asked = [item for item in items if plan.only_grade is None or (item.usable and item.spec.id in plan.only_grade)]
    if not asked:
        raise InputError("no stored trial is left to grade: the tasks or the system changed, so run the sweep again")
    tell(f"{count(len(plan.jobs), 'job')}, {workload(asked)}.")
    due = [item for item in asked if not item.reused]
    driver = Driver(plan.id, plan, due, callbacks) if due and not elsewhere else None
    if renew:
        journal.retire(item.spec.id for item in items)
        items = items_of(plan, journal)
    enrol(plan, items, journal, uri)
    return lambda: driver.run(journal) if driver else due and elsewhere and elsewhere(plan)


@contextmanager
def _alone(journal: Journal, plan: Plan) -> Iterator[None]:
    """The same sweep started twice would pay twice. The second waits, and then finds its trials done."""
    lock = journal.lock(plan.id)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        tell("The same sweep is running in another process; waiting for it.")
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


@contextmanager
def _storage_errors() -> Iterator[None]:
    try:
        yield
    except (sqlite3.DatabaseError, OSError) as error:
        cause = error.strerror if isinstance(error, OSError) else str(error)
        raise InputError(
            f"cannot use {getattr(error, 'filename', None) or JOURNAL}: {cause or explain(error)}. "
            "If the disk is full, free some space and run the same command again; trials that were stored are kept"
        ) from error
