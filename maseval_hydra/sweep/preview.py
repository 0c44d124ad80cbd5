"""`dry_run=true`: what a sweep would do, and what that might cost."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from rich.table import Table

from maseval_hydra.config import CONDITION_KEYS
from maseval_hydra.sweep.plan import Plan
from maseval_hydra.sweep.resume import Item, items_of
from maseval_hydra.terminal import count, out, plain
from maseval_hydra.tracking.journal import Journal


def workload(items: Sequence[Item]) -> str:
    reused, usable = sum(item.reused for item in items), sum(item.usable for item in items)
    again = f", {usable - reused:,} to grade again" if usable > reused else ""
    return f"{count(len(items), 'trial')}: {len(items) - usable:,} to run{again}, {reused:,} reused"


def preview(plan: Plan, journal: Journal | None) -> None:
    items = items_of(plan, None if plan.settings.fresh else journal)
    conditions: defaultdict[str, list[Item]] = defaultdict(list)
    for item in items:
        conditions[" ".join(word for word in item.job.label.split(" ") if not word.startswith("seed="))].append(item)
    table = Table(box=None, pad_edge=False)
    table.add_column("condition", overflow="fold")
    for heading in ("to run", "to grade", "reused", "estimate"):
        table.add_column(heading, justify="right", no_wrap=True)
    estimates = []
    for label, group in conditions.items():
        to_run, reused = sum(not item.usable for item in group), sum(item.reused for item in group)
        each = _cost_of_one(group, journal) if journal and to_run else None
        estimates.append(0.0 if not to_run else None if each is None else each * to_run)
        cost = "unknown" if estimates[-1] is None else f"${estimates[-1]:,.4f}"
        table.add_row(plain(label), str(to_run), str(len(group) - to_run - reused), str(reused), cost)
    out.print(table)
    known = [estimate for estimate in estimates if estimate is not None]
    total = (
        f"About ${sum(known):,.4f}, going by earlier trials."
        if len(known) == len(estimates)
        else ("No cost estimate for a condition with no priced trials yet; a run with tasks.limit=5 gives one.")
    )
    out.print(f"{workload(items)}. No model was called.\n{total}")


def _cost_of_one(group: list[Item], journal: Journal) -> float | None:
    """The mean cost of earlier trials of this topology, framework and model: on these tasks, if there are any."""
    same = " AND ".join(f"json_extract(j.params, '$.\"{key}\"') = ?" for key in CONDITION_KEYS)
    query = f"""SELECT DISTINCT r.seq, m.task_hash, r.cost_usd + r.judge_cost_usd + r.user_cost_usd AS cost
        FROM jobs j JOIN members m ON (m.sweep_id, m.job_id) = (j.sweep_id, j.id) JOIN records r ON r.seq = m.record
        WHERE {same} AND r.passed IS NOT NULL AND cost IS NOT NULL"""
    rows = journal.db.execute(query, [group[0].job.params.get(key) for key in CONDITION_KEYS]).fetchall()
    tasks = {item.spec.task_hash for item in group}
    costs = [cost for _, task, cost in rows if task in tasks] or [cost for *_, cost in rows]
    return fmean(costs) if costs else None
