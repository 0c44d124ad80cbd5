"""What the copy needs from an MLflow store, in plain data, so that writing it need not import MLflow."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Protocol
from urllib.parse import unquote

SWEEP, JOB, COPIED = "maseval.sweep", "maseval.job", "maseval.copied"
"""Tags: whose run it is, and which state of the journal a run or a trace shows."""
AUTHOR = "maseval-hydra"
"""The source of our assessments, as against those that people add."""
EXPERIMENT_TAGS = {"mlflow.experimentKind": "genai_development"}
SPANS_STORED = {"mlflow.trace.spansLocation": "TRACKING_STORE"}
REPORT = "report.html"
SQLITE = "sqlite:///"


class StoredRun(NamedTuple):
    id: str
    deleted: bool
    copied: str | None


@dataclass(frozen=True)
class Run:
    name: str
    status: str
    start_ms: int
    end_ms: int | None
    params: dict[str, str]
    tags: dict[str, str]
    metrics: dict[str, float] | None
    """None leaves the stored ones as they are."""
    report: str | None = None


class Assessment(NamedTuple):
    id: str
    name: str
    value: bool | float | None
    rationale: str
    metadata: dict[str, str]
    time_ms: int


@dataclass(frozen=True)
class Trace:
    id: str
    name: str
    state: str
    start_ms: int
    duration_ms: int
    request: str
    response: str
    tokens: dict[str, int]
    cost: dict[str, float]
    tags: dict[str, str]
    metadata: dict[str, str]
    assessments: list[Assessment]
    spans: list[dict[str, Any]]
    """Each as `mlflow.entities.Span.to_dict` gives it."""


class Store(Protocol):
    def batch(self) -> AbstractContextManager[object]:
        """Every other call is made inside one."""

    def experiment(self, name: str) -> tuple[str, bool]:
        """Its id, and whether it had been deleted. It is created or restored as needed."""

    def runs(self, experiment: str, sweep_id: str | None = None) -> dict[tuple[str, str], StoredRun]:
        """Our runs, by sweep and job. A parent's job is empty."""

    def put_run(self, experiment: str, stored: StoredRun | None, run: Run) -> str:
        """Create the run, or restore and update the stored one. Returns its id."""

    def copied(self, trace_ids: Sequence[str]) -> dict[str, str | None]:
        """The `COPIED` tag of each of these traces that exists, or None for one that is not whole."""

    def put_traces(self, experiment: str, traces: Sequence[Trace], replaced: Sequence[str]) -> None:
        """A replaced trace loses its links, and keeps people's assessments if it still shows the same attempt."""

    def link(self, run_id: str, trace_ids: Sequence[str]) -> None:
        """Show these traces in the run, if they are not there yet."""


def located(uri: str | None, journal: Path) -> str:
    """One spelling for each store. The default one lies beside the journal."""
    if uri and not database_of(uri):
        return uri.rstrip("/")
    database = journal.parent.parent / (database_of(uri or "") or journal.with_name("mlflow.db"))
    return SQLITE + str(database.resolve()).replace("%", "%25").replace("?", "%3F")


def database_of(uri: str) -> Path | None:
    """The file, if the store is SQLite with no options."""
    return Path(unquote(uri.removeprefix(SQLITE))) if uri.startswith(SQLITE) and "?" not in uri else None
