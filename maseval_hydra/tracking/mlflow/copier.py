"""Bring an MLflow store up to the journal. The store says what it holds, so copying twice changes nothing."""

import json
import sqlite3
import threading
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache

from filelock import Timeout

from maseval_hydra.identity import digest
from maseval_hydra.secrets import without_secrets
from maseval_hydra.tracking.journal import Journal
from maseval_hydra.tracking.mlflow import mapping
from maseval_hydra.tracking.mlflow.store import COPIED, Run, Store, Trace, located

POLL = 0.25
BATCH = 100  # The most traces that MLflow links to a run at once.
HOLDERS = """
    SELECT m.*, r.finished, s.store FROM members m JOIN sweeps s ON s.id = m.sweep_id JOIN records r ON r.seq = m.record
    WHERE m.trial_id = ? AND s.experiment = ? ORDER BY m.position IS NULL, s.started DESC, m.record DESC"""


class Copier:
    def __init__(self, journal: Journal, store: Store, uri: str, followed: str | None, lacked: Counter[str]) -> None:
        """`lacked` counts what earlier commands should have left in the store, and this one had to fill in."""
        self.journal, self.db, self.store, self.followed, self.lacked = journal, journal.db, store, followed, lacked
        self.db.row_factory = sqlite3.Row
        self.uri, self.lock = without_secrets(uri), journal.lock("mlflow")
        self.is_ours = cache(lambda store: located(store, journal.path) == self.uri)
        self.config = cache(self._config)
        self.run_ids: dict[str, dict[str, str]] = {}
        self.filled_in = False
        self.started = self._sweep(followed)["started"] if followed else float("inf")

    def copy_all(self, ended: threading.Event) -> None:
        """Copy the followed sweep until it has ended, and every other sweep that the store does not hold whole."""
        if self.followed:
            done: set[tuple[str, str, int]] = set()
            self._put_runs(self.followed)
            seq = self._catch_up(self.followed, done)
            with suppress(Exception):  # Another sweep's fault must not keep this one out. It is met again below.
                self._fill_in()
            while not ended.wait(POLL):
                seq = self._catch_up(self.followed, done, seq)
            self._complete(self.followed, done)
        if not self.filled_in:
            self._fill_in()

    def _fill_in(self) -> None:
        sweeps: dict[str, list[sqlite3.Row]] = defaultdict(list)
        for sweep in self.db.execute("SELECT id, experiment, store, started, finished FROM sweeps").fetchall():
            if sweep["id"] != self.followed and self.is_ours(sweep["store"]):
                sweeps[sweep["experiment"]].append(sweep)
        for name, group in sweeps.items():
            with self._exclusively():
                stored = self.store.runs(self._experiment(name))
            for sweep in group:
                key, stamp = sweep["id"], self._stamp(sweep)
                jobs = self.db.execute("SELECT '' UNION SELECT id FROM jobs WHERE sweep_id = ?", (key,)).fetchall()
                runs = [stored.get((key, job)) for (job,) in jobs]
                if not all(run and not run.deleted and run.copied == stamp for run in runs) and not self._is_running(
                    key
                ):
                    self._complete(key, set())
        self.filled_in = True

    def _complete(self, sweep_id: str, done: set[tuple[str, str, int]]) -> None:
        stamp = self._stamp(self._sweep(sweep_id))
        self._catch_up(sweep_id, done)
        self._put_runs(sweep_id, stamp)

    def _put_runs(self, sweep_id: str, stamp: str = "") -> None:
        """With a stamp, the runs say that all of the sweep's traces are there."""
        sweep = self._sweep(sweep_id)
        jobs = self.db.execute("SELECT * FROM jobs WHERE sweep_id = ? ORDER BY rowid", (sweep_id,)).fetchall()
        unfinished = "KILLED" if stamp else "RUNNING"

        def put(job_id: str, run: Run) -> str:
            found = stored.get((sweep_id, job_id))
            self.lacked["run"] += found.deleted if found else sweep_id != self.followed and bool(sweep["finished"])
            return self.store.put_run(experiment, found, replace(run, tags=run.tags | {COPIED: stamp}))

        with self._exclusively():
            experiment = self._experiment(sweep["experiment"])
            stored = self.store.runs(experiment, sweep_id)
            parent = put("", mapping.parent_run(sweep, jobs, unfinished))
            self.run_ids[sweep_id] = {
                job["id"]: put(job["id"], mapping.child_run(sweep, job, parent, unfinished)) for job in jobs
            }

    def _catch_up(self, sweep_id: str, done: set[tuple[str, str, int]], after: int = 0) -> int:
        """Copy the trials with records after this one, unless they are `done`. Returns the last record."""
        (last,) = self.db.execute("SELECT coalesce(max(seq), 0) FROM records").fetchone()
        query = "SELECT trial_id, job_id, record FROM members WHERE sweep_id = ? AND record IS NOT NULL"
        query += f" AND trial_id IN (SELECT trial_id FROM records WHERE seq > {after})" if after else ""
        members = [member for row in self.db.execute(query, (sweep_id,)) if (member := tuple(row)) not in done]
        trial_ids = list(dict.fromkeys(trial_id for trial_id, _, _ in members))
        (name,) = self.db.execute("SELECT experiment FROM sweeps WHERE id = ?", (sweep_id,)).fetchone()
        for start in range(0, len(trial_ids), BATCH):
            with self._exclusively():
                self._put_traces(name, sweep_id, trial_ids[start : start + BATCH])
        done.update(members)
        return int(last)

    def _put_traces(self, name: str, sweep_id: str, trial_ids: Sequence[str]) -> None:
        trials = {f"tr-{digest(name, trial_id)}": trial_id for trial_id in trial_ids}
        stored, links = self.store.copied(list(trials)), defaultdict(list)
        traces: list[Trace] = []
        for trace_id, trial_id in trials.items():
            members = [row for row in self.db.execute(HOLDERS, (trial_id, name)) if self.is_ours(row["store"])]
            if not members:  # Its sweep has just been started again, on another store.
                continue
            latest, holders = members[0], [member for member in members if member["position"] is not None]
            # A server cannot take a trace out of a run, so it is written anew when a job lets go of it.
            dropped = sorted(member["sweep_id"] + member["job_id"] for member in members[len(holders) :])
            stamp = digest(latest["finished"], latest["task_id"], latest["tags"], dropped)
            outdated = stored.get(trace_id) != stamp
            run_ids = [self._run_id(member) for member in holders if outdated or member["sweep_id"] == sweep_id]
            for run_id in run_ids:
                links[run_id].append(trace_id)
            if outdated:
                record = self.journal.record(latest["record"])
                config = self.config(latest["sweep_id"], latest["job_id"])
                trace = mapping.trace(trace_id, record, latest, config, next(iter(run_ids), None))
                traces.append(replace(trace, tags=trace.tags | {COPIED: stamp}))
                earlier = record.graded and latest["finished"] < self.started
                self.lacked["earlier trial"] += earlier and trace_id not in stored
        if traces:
            self.store.put_traces(self._experiment(name), traces, [trace.id for trace in traces if trace.id in stored])
        for run_id, trace_ids in links.items():
            self.store.link(run_id, trace_ids)

    def _run_id(self, member: sqlite3.Row) -> str:
        sweep_id, job_id = member["sweep_id"], member["job_id"]
        if job_id not in self.run_ids.get(sweep_id, ()):
            stored = self.store.runs(self._experiment(self._sweep(sweep_id)["experiment"]), sweep_id)
            self.run_ids[sweep_id] = {job: run.id for (_, job), run in stored.items() if not run.deleted}
        if job_id not in self.run_ids[sweep_id]:
            self._put_runs(sweep_id)
        return self.run_ids[sweep_id][job_id]

    @contextmanager
    def _exclusively(self) -> Iterator[None]:
        with self.lock, self.store.batch():
            yield

    def _is_running(self, sweep_id: str) -> bool:
        """Its own command then copies it."""
        try:
            with self.journal.lock(sweep_id).acquire(blocking=False):
                return False
        except Timeout:
            return True

    def _stamp(self, sweep: sqlite3.Row) -> str:
        """The store's place is part of it, since a folder that was moved needs new paths to its reports."""
        return digest(sweep["started"], sweep["finished"], self.uri)

    def _sweep(self, sweep_id: str) -> sqlite3.Row:
        row: sqlite3.Row = self.db.execute("SELECT * FROM sweeps WHERE id = ?", (sweep_id,)).fetchone()
        return row

    def _experiment(self, name: str) -> str:
        experiment, was_deleted = self.store.experiment(name)
        self.lacked["experiment"] += was_deleted
        return experiment

    def _config(self, sweep_id: str, job_id: str) -> dict[str, object]:
        query = "SELECT params FROM jobs WHERE sweep_id = ? AND id = ?"
        return dict(json.loads(self.db.execute(query, (sweep_id, job_id)).fetchone()[0]))
