"""The end of a sweep: its metrics and report for the journal, and its summary for the terminal."""

from collections.abc import Callable, Iterable

import pandas as pd
from rich.segment import Segment, Segments

from maseval_hydra.analysis.cases import cases
from maseval_hydra.analysis.compare import compare, job_metrics
from maseval_hydra.analysis.report import render
from maseval_hydra.analysis.terminal import summary
from maseval_hydra.sweep.plan import Plan
from maseval_hydra.sweep.wallet import Wallet
from maseval_hydra.terminal import out, tell
from maseval_hydra.tracking.journal import Journal
from maseval_hydra.tracking.results import load_results

View = Callable[[pd.DataFrame], Iterable[Segment]]


def sum_up(plan: Plan, journal: Journal, view: View | None) -> pd.DataFrame:
    frame = load_results(f"sweep_id={plan.id}", planned=True)
    comparison, wallet = compare(frame), Wallet(plan.settings.budget_usd, journal.spent(plan.id))
    planned, graded = len(frame), int(frame["passed"].notna().sum())
    metrics = {"trials": planned, "graded": graded, **({"spent_usd": wallet.spent} if wallet.spent else {})}
    journal.end(plan.id, metrics, job_metrics(frame), render(frame, comparison))
    if view or len(plan.jobs) == 1:
        out.print(Segments((view or cases)(frame)), crop=False)
    if not view:
        out.print(summary(comparison))
    if wallet.spent:
        of = f" of ${wallet.budget:g}" if wallet.budget else ""
        out.print(f"Spent ${wallet.spent:,.4f}{of}, with judging and interrupted trials.")
    if graded < planned:
        errors = frame["error"].notna() & frame["passed"].isna()
        how = (
            "Raise budget_usd and run"
            if wallet.exhausted()
            else "Once the errors' cause is gone, run"
            if errors.any()
            else "Run"
        )
        tell(f"{graded:,} of {planned:,} graded. {how} the same command again for the rest.", "yellow")
    return frame
