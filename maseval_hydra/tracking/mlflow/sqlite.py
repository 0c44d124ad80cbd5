"""Write the rows that MLflow itself would, straight into its SQLite file, many traces to a transaction.

This spares each command the import of MLflow, and each trace most of its cost. A test holds what MLflow reads back
against what its own client wrote. A database with any other schema is left to that client.
"""

import json
import sqlite3
import time
import uuid
from base64 import b64decode
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any

from filelock import FileLock
from platformdirs import user_cache_path

from maseval_hydra.tracking.mlflow import store as names
from maseval_hydra.tracking.mlflow.mapping import as_json
from maseval_hydra.tracking.mlflow.store import AUTHOR, COPIED, JOB, SWEEP, Run, StoredRun, Trace

REVISION = "a8f7c2d654e9"
TRACE_TABLES = {
    "span_metrics": "trace_id",
    "spans": "trace_id",
    "trace_tags": "request_id",
    "trace_request_metadata": "request_id",
    "trace_metrics": "request_id",
    "trace_info": "request_id",
    "entity_associations": "source_type = 'trace' AND destination_type = 'run' AND source_id",
}


def cached_schema() -> Path:
    return user_cache_path("maseval-hydra") / f"mlflow-{version('mlflow')}-schema.json"


def schema() -> list[str]:
    """The statements that make an empty database. MLflow's migrations take seconds, so they are run once."""
    path = cached_schema()
    with ExitStack() as stack:
        with suppress(OSError, ValueError):
            stack.enter_context(FileLock(path.with_suffix(".lock")))
            return list(json.loads(path.read_text()))
        from mlflow.store.db.utils import _initialize_tables
        from sqlalchemy import create_engine

        _initialize_tables(engine := create_engine("sqlite://"))
        statements = list(engine.raw_connection().iterdump())[1:-1]
        with suppress(OSError):
            path.write_text(json.dumps(statements))
        return statements


class SqliteStore:
    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self.artifacts = path.with_name("artifacts")
        self.db = sqlite3.connect(path, timeout=30, isolation_level=None)
        self.db.execute("PRAGMA synchronous = NORMAL")
        if not self._one("SELECT 1 FROM sqlite_master"):
            statements = schema()
            with self.batch():
                for statement in [] if self._one("SELECT 1 FROM sqlite_master") else statements:
                    self.db.execute(statement)

    def has_known_schema(self) -> bool:
        versioned = self._one("SELECT 1 FROM sqlite_master WHERE name = 'alembic_version'")
        return bool(versioned) and self._one("SELECT version_num FROM alembic_version") == (REVISION,)

    @contextmanager
    def batch(self) -> Iterator[None]:
        with ExitStack() as stack:
            if not self.db.in_transaction:
                stack.enter_context(self.db).execute("BEGIN IMMEDIATE")
            yield

    def experiment(self, name: str) -> tuple[str, bool]:
        query = "SELECT experiment_id, lifecycle_stage FROM experiments WHERE workspace = 'default' AND name = ?"
        key, stage = self._one(query, name) or (None, None)
        if key is None:
            (key,), now = self._one("SELECT coalesce(max(experiment_id), 0) + 1 FROM experiments"), _now()
            row = {"experiment_id": key, "name": name, "artifact_location": (self.artifacts / str(key)).as_uri()}
            times = {"creation_time": now, "last_update_time": now}
            self._put("experiments", [row | times | {"lifecycle_stage": "active"}])
            self._put("experiment_tags", _pairs(names.EXPERIMENT_TAGS, experiment_id=key))
        elif stage == "deleted":
            for table, also in {"experiments": "", "runs": ", deleted_time = NULL"}.items():
                self.db.execute(f"UPDATE {table} SET lifecycle_stage = 'active'{also} WHERE experiment_id = ?", (key,))
        return str(key), stage == "deleted"

    def runs(self, experiment: str, sweep_id: str | None = None) -> dict[tuple[str, str], StoredRun]:
        tag = "(SELECT value FROM tags WHERE key = ? AND run_uuid = r.run_uuid)"
        query = f"""SELECT s.value, {tag}, r.run_uuid, r.lifecycle_stage = 'deleted', {tag} FROM tags s
            JOIN runs r USING (run_uuid) WHERE s.key = ? AND s.value = coalesce(?, s.value) AND experiment_id = ?"""
        rows = self.db.execute(query, (JOB, COPIED, SWEEP, sweep_id, experiment))
        return {(sweep, job): StoredRun(*run) for sweep, job, *run in rows}

    def put_run(self, experiment: str, stored: StoredRun | None, run: Run) -> str:
        key = stored.id if stored else uuid.uuid4().hex
        folder = self.artifacts / experiment / key / "artifacts"
        row = {"run_uuid": key, "name": run.name, "status": run.status, "start_time": run.start_ms}
        row |= {"end_time": run.end_ms, "experiment_id": experiment, "artifact_uri": folder.as_uri()}
        blank = dict.fromkeys(("source_name", "entry_point_name", "source_version"), "")
        self._put("runs", [row | blank | {"source_type": "UNKNOWN", "user_id": AUTHOR, "lifecycle_stage": "active"}])
        self._put("params", _pairs(run.params, run_uuid=key))
        self._put("tags", _pairs(run.tags, run_uuid=key))
        for table in () if run.metrics is None else ("metrics", "latest_metrics"):
            # Ours were all logged together with `trials`. Any others are the user's.
            ours = f"(SELECT timestamp FROM {table} WHERE key = 'trials' AND run_uuid = ?1)"
            self.db.execute(f"DELETE FROM {table} WHERE run_uuid = ?1 AND timestamp IN {ours}", (key,))
            self._put(table, _pairs(run.metrics or {}, run_uuid=key, timestamp=run.end_ms, step=0, is_nan=False))
        if run.report:
            folder.mkdir(parents=True, exist_ok=True)
            (folder / names.REPORT).write_text(run.report, encoding="utf-8")
        return key

    def copied(self, trace_ids: Sequence[str]) -> dict[str, str | None]:
        query = f"""SELECT i.request_id, value FROM trace_info i LEFT JOIN trace_tags t
            ON key = ? AND t.request_id = i.request_id WHERE i.request_id IN ({", ".join("?" * len(trace_ids))})"""
        return dict(self.db.execute(query, (COPIED, *trace_ids)))

    def put_traces(self, experiment: str, traces: Sequence[Trace], replaced: Sequence[str]) -> None:
        for trace in traces:
            key = trace.id
            if key in replaced:
                for table, column in TRACE_TABLES.items():
                    self.db.execute(f"DELETE FROM {table} WHERE {column} = ?", (key,))
                query = "DELETE FROM assessments WHERE trace_id = ? AND (source_id = ? OR trace_timestamp_ms != ?)"
                self.db.execute(query, (key, AUTHOR, trace.start_ms))
            info = {"request_id": key, "experiment_id": experiment, "trace_name": trace.name, "status": trace.state}
            info |= {"request_preview": trace.request, "response_preview": trace.response}
            times = {"timestamp_ms": trace.start_ms, "execution_time_ms": trace.duration_ms}
            self._put("trace_info", [{**info, **times, **trace.tokens, **trace.cost, "db_payload_generation": 1}])
            place = {"mlflow.artifactLocation": f"{self.artifacts.as_uri()}/{experiment}/traces/{key}/artifacts"}
            self._put("trace_tags", _pairs(trace.tags | place | names.SPANS_STORED, request_id=key))
            metadata = trace.metadata | {"mlflow.trace.infoFinalized": "true"}
            self._put("trace_request_metadata", _pairs(metadata, request_id=key))
            owner = {"trace_id": key, "experiment_id": experiment}
            self._put("spans", [owner | _span_row(span) for span in trace.spans])
            self._put("assessments", [owner | row for row in _assessment_rows(trace)])

    def link(self, run_id: str, trace_ids: Sequence[str]) -> None:
        rows = [(uuid.uuid4().hex, trace_id, run_id, _now()) for trace_id in trace_ids]
        self.db.executemany("INSERT OR IGNORE INTO entity_associations VALUES (?, 'trace', ?, 'run', ?, ?)", rows)

    def _one(self, query: str, *values: object) -> Any:
        return self.db.execute(f"{query} LIMIT 1", values).fetchone()

    def _put(self, table: str, rows: Sequence[Mapping[str, Any]]) -> None:
        if rows:
            query = f"INSERT OR REPLACE INTO {table} ({', '.join(rows[0])}) VALUES ({', '.join('?' * len(rows[0]))})"
            self.db.executemany(query, [tuple(row.values()) for row in rows])


def _pairs(values: Mapping[str, Any], **owner: object) -> list[dict[str, Any]]:
    return [{"key": key, "value": value, **owner} for key, value in values.items()]


def _span_row(span: Mapping[str, Any]) -> dict[str, Any]:
    attributes, parent = span["attributes"], span["parent_span_id"]
    cost = json.loads(attributes.get("mlflow.llm.cost", "{}"))
    return {
        "span_id": b64decode(span["span_id"]).hex(),
        "parent_span_id": parent and b64decode(parent).hex(),
        "type": json.loads(attributes["mlflow.spanType"]),
        "status": span["status"]["code"].removeprefix("STATUS_CODE_"),
        "content": as_json(span),
        "model_name": json.loads(attributes.get("mlflow.llm.model", "null")),
        **{name: span[name] for name in ("name", "start_time_unix_nano", "end_time_unix_nano")},
        **{name: cost.get(name) for name in ("input_cost", "output_cost", "total_cost")},
    }


def _assessment_rows(trace: Trace) -> Iterable[dict[str, Any]]:
    for each in trace.assessments:
        yield {
            "assessment_id": each.id,
            "name": each.name,
            "assessment_type": "feedback",
            "value": json.dumps(each.value),
            "aggregate_value": each.value,
            "is_numeric_value": type(each.value) in (int, float),
            "rationale": each.rationale,
            "assessment_metadata": json.dumps(each.metadata),
            "source_type": "CODE",
            "source_id": AUTHOR,
            "valid": True,
            "created_timestamp": each.time_ms,
            "last_updated_timestamp": each.time_ms,
            "trace_timestamp_ms": trace.start_ms,
        }


def _now() -> int:
    return time.time_ns() // 10**6
