"""A sweep from start to end: compose, plan, run, and sum up."""

import gc
import os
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
from maseval_hydra.sweep.resume import Item, items_of
from maseval_hydra.terminal import count, out, plain, tell
from maseval_hydra.tracking.exporter import Exporter
from maseval_hydra.tracking.journal import JOURNAL, Journal

if TYPE_CHECKING:
    import pandas as pd
    from rich.text import Text

MAX_NOTICES = 20


def run(overrides: Sequence[str] = ()) -> "pd.DataFrame":
    """Run a sweep, as the command does with these overrides and `-m`, and return one row for each trial.

    Raises InputError for a mistake in the input. Trials that were not graded have a null `passed`.
    """
    import pandas as pd

    given = [overrides] if isinstance(overrides, str) else [o for o in overrides if o not in ("-m", "--multirun")]
    with hydra_app(given) as app:
        _, configs = compose(app, given, multirun=True)
    frame = launch(configs, ["-m", *given])
    return pd.DataFrame() if frame is None else frame[frame["status"] != "not_run"].reset_index(drop=True)


def launch(
    configs: Sequence[Config],
    arguments: Sequence[str],
    planner: Planner | None = None,
    elsewhere: Callable[[Plan], None] | None = None,
    view: "Callable[[pd.DataFrame], Text] | None" = None,
) -> "pd.DataFrame | None":
    """Every planned trial's row, or None after a dry run.

    `elsewhere` runs the trials in place of this process, and `view` is printed in place of the usual summary.
    """
    settings = configs[0]
    uri = settings.tracking.uri or os.environ.get("MLFLOW_TRACKING_URI")
    with ExitStack() as stack:
        stack.enter_context(_storage_errors())
        stack.callback(runtime.close_all)
        exporter = None if settings.dry_run else stack.enter_context(closing(Exporter(JOURNAL.absolute(), uri)))
        plan, callbacks = (planner or make_plan)(configs, arguments), Callbacks(settings.callbacks)
        for notice in [*plan.notices][:MAX_NOTICES]:
            tell(notice, "yellow")
        if len(plan.notices) > MAX_NOTICES:
            tell(f"And {len(plan.notices) - MAX_NOTICES:,} more notices.", "yellow")
        journal = stack.enter_context(closing(Journal())) if exporter or JOURNAL.exists() else None
        if not exporter or not journal:
            return preview(items_of(plan, None if settings.fresh else journal), journal)
        stack.enter_context(_alone(journal, plan))
        renew = plan.settings.fresh and not journal.is_renewing(plan.id)
        items = items_of(plan, None if renew else journal)
        asked = [i for i in items if plan.only_grade is None or (i.usable and i.spec.id in plan.only_grade)]
        if not asked:
            raise InputError(
                "no stored trial is left to grade: the tasks or the system changed, so run the sweep again"
            )
        due = [item for item in asked if not item.reused]
        tell(f"{count(len(plan.jobs), 'job')}, {workload(asked)}.")
        driver = Driver(plan.id, plan, due, callbacks) if due and not elsewhere else None
        if renew:
            journal.retire(item.spec.id for item in items)
            items = items_of(plan, journal)
        _begin(journal, plan, items, uri)
        exporter.follow(plan.id)
        callbacks.call("on_sweep_start", plan)
        if driver:
            stack.enter_context(_less_collecting())
            driver.run(journal)
        elif due and elsewhere:
            elsewhere(plan)
        frame = _sum_up(journal, plan, view)
        callbacks.call("on_sweep_end", frame)
        if failure := exporter.finish():
            tell(
                f"MLflow is not up to date: {failure}\nThe trials are safe in {JOURNAL}, and the next run fills it in.",
                "yellow",
            )
        else:
            own = f" tracking.uri={without_secrets(settings.tracking.uri)}" if settings.tracking.uri else ""
            out.print(plain(f"Open in MLflow: maseval-hydra ui{own}"), soft_wrap=True)
        return frame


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


@contextmanager
def _less_collecting() -> Iterator[None]:
    """The libraries and the plan are here to stay, and scanning them for garbage would stall every trial."""
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()


def _begin(journal: Journal, plan: Plan, items: Sequence[Item], uri: str | None) -> None:
    sweep = {
        "id": plan.id,
        "experiment": plan.settings.name,
        "arguments": plan.arguments,
        "renewing": plan.settings.fresh,
    }
    jobs = [{"id": job.id, "label": plain(job.label), "params": job.params, "tags": job.tags} for job in plan.jobs]
    journal.begin(sweep | {"store": uri and without_secrets(uri)}, jobs, (item.member() for item in items))


def _sum_up(journal: Journal, plan: Plan, view: "Callable[[pd.DataFrame], Text] | None") -> "pd.DataFrame":
    from maseval_hydra.analysis import cases, compare, report, terminal
    from maseval_hydra.tracking.results import load_results

    frame = load_results(f"sweep_id={plan.id}", planned=True)
    comparison, spent = compare.compare(frame), journal.spent(plan.id)
    metrics = {"trials": len(frame), "graded": int(frame["passed"].notna().sum())} | (
        {"spent_usd": spent} if spent else {}
    )
    journal.end(plan.id, metrics, compare.job_metrics(frame), report.render(frame, comparison))
    if view or len(plan.jobs) == 1:
        out.print((view or cases.cases)(frame), soft_wrap=True)
    if not view:
        out.print(terminal.summary(comparison))
    budget = plan.settings.budget_usd
    if spent:
        out.print(f"Spent ${spent:,.4f}{f' of ${budget:g}' if budget else ''}, with judging and interrupted trials.")
    if left := len(frame) - metrics["graded"]:
        how = "Raise budget_usd and run" if budget and spent >= budget * (1 - 1e-9) else "Run"
        tell(
            f"{metrics['graded']:,} of {len(frame):,} graded. {how} the same command again for the other {left:,}.",
            "yellow",
        )
    return frame
