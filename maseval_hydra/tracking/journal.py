"""The journal: the truth about every trial, in one SQLite file that survives a kill at any moment."""

import sqlite3
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from filelock import FileLock

from maseval_hydra.errors import InputError
from maseval_hydra.records import TrialRecord
from maseval_hydra.secrets import redact
from maseval_hydra.tracking.encoding import decode, dumps, encode, summary

FORMAT = 1
JOURNAL = Path("mlruns", "journal.sqlite")


class Attempt(NamedTuple):
    seq: int
    status: str
    grading_id: str
    pricing_id: str
    retired: bool


class Member(NamedTuple):
    trial_id: str
    job_id: str
    task_id: str
    task_hash: str
    tags: Mapping[str, Any]
    record: int | None
    due: bool


class Journal:
    """Use it from one thread. Any number of processes may have it open."""

    def __init__(self, path: Path = JOURNAL) -> None:
        self.path = path.absolute()
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.db = sqlite3.connect(self.path, timeout=120, isolation_level=None)
        self.db.execute("PRAGMA synchronous = NORMAL")
        (version,) = self.db.execute("PRAGMA user_version").fetchone()
        if version > FORMAT:
            raise InputError(f"{path} has format {version}, from a later version of maseval-hydra; upgrade to read it")
        if not version:
            schema = Path(__file__).with_name("schema.sql").read_text()
            with self.lock("journal"):
                self.db.executescript(
                    f"PRAGMA journal_mode = WAL; BEGIN IMMEDIATE; {schema} PRAGMA user_version = {FORMAT}; COMMIT;"
                )

    @classmethod
    def existing(cls, path: Path = JOURNAL) -> "Journal":
        if not path.exists():
            raise InputError(f"there are no results in this folder ({path} is missing); run a sweep here first")
        return cls(path)

    def close(self) -> None:
        self.db.close()

    def lock(self, name: str) -> FileLock:
        """A lock among the processes that use this folder."""
        return FileLock(self.path.parent / "locks" / f"{name}.lock")

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        self.db.execute("BEGIN IMMEDIATE")
        with self.db:
            yield self.db

    def attempts(self, trial_id: str) -> list[Attempt]:
        """Latest first."""
        query = f"SELECT {', '.join(Attempt._fields)} FROM records WHERE trial_id = ? ORDER BY seq DESC"
        return list(map(Attempt._make, self.db.execute(query, (trial_id,))))

    def record(self, seq: int) -> TrialRecord:
        return decode(self.db.execute("SELECT body FROM bodies WHERE seq = ?", (int(seq),)).fetchone()[0])

    def is_renewing(self, sweep_id: str) -> bool:
        return bool(self.db.execute("SELECT 1 FROM sweeps WHERE id = ? AND renewing", (sweep_id,)).fetchone())

    def retire(self, trial_ids: Iterable[str]) -> None:
        """Keep these trials' records, but reuse none of them, and count their spending from nothing."""
        rows = [(trial_id,) for trial_id in trial_ids]
        with self.transaction() as db:
            db.executemany("UPDATE records SET retired = 1 WHERE trial_id = ?", rows)
            db.executemany("DELETE FROM spend WHERE trial_id = ?", rows)

    def begin(self, sweep: Mapping[str, Any], jobs: Iterable[Mapping[str, Any]], members: Iterable[Member]) -> None:
        """Write down what a sweep asks for, in place of what it asked for the last time."""
        key = sweep["id"]
        with self.transaction() as db:
            self._insert("sweeps", {**sweep, "started": time.time()})
            for job in jobs:
                self._insert("jobs", {**job, "sweep_id": key})
            db.execute("UPDATE members SET position = NULL, due = 0 WHERE sweep_id = ?", (key,))
            db.executemany(
                "INSERT OR REPLACE INTO members VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (
                    (
                        key,
                        m.trial_id,
                        m.job_id,
                        position,
                        redact(m.task_id),
                        m.task_hash,
                        dumps(m.tags),
                        m.record,
                        m.due,
                    )
                    for position, m in enumerate(members)
                ),
            )
            db.execute(
                """UPDATE sweeps SET spent_usd = (SELECT total(usd) FROM spend WHERE trial_id IN
                   (SELECT trial_id FROM members WHERE sweep_id = ?1 AND position IS NOT NULL)) WHERE id = ?1""",
                (key,),
            )

    def append(self, record: TrialRecord) -> int:
        """Call it inside a transaction."""
        seq = self._insert("records", summary(record))
        self._insert("bodies", {"seq": seq, "body": encode(record)})
        return seq

    def link(self, sweep_id: str, trial_id: str, job_id: str, seq: int, due: bool = False) -> None:
        query = "UPDATE members SET record = ?, due = ? WHERE sweep_id = ? AND trial_id = ? AND job_id = ?"
        self.db.execute(query, (seq, due, sweep_id, trial_id, job_id))

    def charge(self, sweep_id: str, usd_by_trial: Mapping[str, float]) -> None:
        """Call it inside a transaction. Money is written down call by call, so an interrupted trial's counts too."""
        upsert = "INSERT INTO spend VALUES (?, ?) ON CONFLICT DO UPDATE SET usd = usd + excluded.usd"
        self.db.executemany(upsert, usd_by_trial.items())
        self.db.execute(
            "UPDATE sweeps SET spent_usd = spent_usd + ? WHERE id = ?", (sum(usd_by_trial.values()), sweep_id)
        )

    def charged(self, trial_id: str) -> float:
        return float(self.db.execute("SELECT total(usd) FROM spend WHERE trial_id = ?", (trial_id,)).fetchone()[0])

    def spent(self, sweep_id: str) -> float:
        return float(self.db.execute("SELECT spent_usd FROM sweeps WHERE id = ?", (sweep_id,)).fetchone()[0])

    def end(self, sweep_id: str, metrics: Mapping[str, float], job_metrics: Mapping[str, Any], report: str) -> None:
        with self.transaction() as db:
            db.execute(
                """UPDATE sweeps SET finished = ?2, metrics = ?3, report = ?4,
                   renewing = renewing AND EXISTS (SELECT 1 FROM members WHERE sweep_id = ?1 AND due) WHERE id = ?1""",
                (sweep_id, time.time(), dumps(metrics), redact(report)),
            )
            rows = [(dumps(values), sweep_id, job_id) for job_id, values in job_metrics.items()]
            db.executemany("UPDATE jobs SET metrics = ? WHERE sweep_id = ? AND id = ?", rows)

    def _insert(self, table: str, row: Mapping[str, Any]) -> int:
        values: Sequence[Any] = [dumps(value) if isinstance(value, dict | list) else value for value in row.values()]
        query = f"INSERT OR REPLACE INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
        return self.db.execute(query, values).lastrowid or 0
