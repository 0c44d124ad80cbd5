"""What MLflow's public API reads back, from a store written directly and from one behind `mlflow server`."""

import json
import math
import os
import socket
import sqlite3
import subprocess
import sys
import time
import urllib.request
from contextlib import closing, suppress
from dataclasses import replace
from pathlib import Path

import psutil
import pytest
from mlflow import MlflowClient
from mlflow.entities import Feedback
from mlflow.tracing.client import TracingClient

from maseval_hydra.records import Evaluation, Span, TrialRecord, Usage
from maseval_hydra.tracking.exporter import Exporter
from maseval_hydra.tracking.journal import JOURNAL, Journal, Member
from maseval_hydra.tracking.mlflow import sqlite
from maseval_hydra.tracking.mlflow.store import located

START = 1_800_000_000 * 10**9
CALL = Usage(1, 0, 100, 20, 0, 10, 0, 0.25, 0.75)


def record(trial, usage=CALL, **changes):
    """A trial with every kind of span and of evaluation, and text that is awkward to store."""
    asked = {
        "messages": [{"role": "user", "content": '6 \u00d7 7? <b>\0"'}],
        "kept": 0,
        "tools": [{"type": "function"}],
    }
    said = {"role": "assistant", "content": None, "tool_calls": []}
    steps = [
        ("agent", "boss", "boss", None, {"inputs": "6 x 7?", "outputs": "42"}),
        ("model", "gpt-4o", "boss", 0, {"inputs": asked, "outputs": said, "usage": usage}),
        ("delegation", "helper", "boss", 0, {"inputs": {"task": "sum"}, "outputs": "42"}),
        ("agent", "helper", "helper", 2, {"inputs": "sum", "outputs": "42"}),
        ("model", "gpt-4o", "helper", 3, {"inputs": asked | {"kept": 2}, "outputs": said, "usage": CALL}),
        ("tool", "calculate", "helper", 3, {"inputs": "{", "error": "not JSON", "usage": Usage(tool_calls=1)}),
        ("model", "gpt-4o", "judge", None, {"inputs": asked, "outputs": said, "usage": CALL, "party": "judge"}),
    ]
    spans = [Span(*step[:4], START + i + 1, START + 100, **step[4]) for i, step in enumerate(steps)]
    evaluations = [
        Evaluation(1.0, "found\0", True, "contains 4.2"),
        Evaluation(0.5, "half", None, "style", 0),
        Evaluation(None, "not judged", None, "tone", 0),
    ]
    whole = TrialRecord(
        trial, trial, "6 x 7?", "ok", "42", None, START, START + 10**9, 0.5, spans, {}, 0, [], evaluations
    )
    return replace(whole, **changes)


class Sweeps:
    """Writes sweeps to the journal as a command does, and reads MLflow."""

    def __init__(self, uri, experiment):
        self.uri, self.name, self.journal = uri, experiment, Journal()

    def begin(self, key, jobs, **settings):
        """`jobs` gives each job's trials: a record to add, or the id of a stored trial."""
        config = {"model.id": "reference", "topology.name": "multi", "seed": 0, "concurrency": 8} | settings
        members = []
        for job, trials in jobs.items():
            for trial in trials:
                with self.journal.transaction():
                    name = getattr(trial, "trial_id", trial)
                    seq = self.journal.attempts(name)[0].seq if name is trial else self.journal.append(trial)
                members.append(Member(name, job, name, "hash", {"level": "easy"}, seq, False))
        self.journal.begin(
            {"id": key, "experiment": self.name, "arguments": ["-m", "seed=0"], "store": self.uri},
            [{"id": job, "label": job, "params": config, "tags": {"version.python": "3"}} for job in jobs],
            members,
        )

    def run(self, key, jobs, metrics=None, **settings):
        self.begin(key, jobs, **settings)
        counts = {"trials": 2, "graded": 2}
        self.journal.end(key, counts, dict.fromkeys(jobs, counts | (metrics or {})), "<p>report</p>")
        assert self.copy(key) is None

    def copy(self, key=None):
        with closing(Exporter(JOURNAL.absolute(), self.uri)) as exporter:
            exporter.follow(key)
            return exporter.finish()

    @property
    def client(self):
        return MlflowClient(located(self.uri, JOURNAL.absolute()))

    @property
    def experiment(self):
        return self.client.get_experiment_by_name(self.name).experiment_id

    def runs(self):
        found = self.client.search_runs([self.experiment])
        runs = {run.data.tags["maseval.job"] or run.data.tags["maseval.sweep"]: run for run in found}
        assert len(runs) == len(found)
        return runs

    def traces(self, job=None):
        run_id = job and self.runs()[job].info.run_id
        found = self.client.search_traces(locations=[self.experiment], run_id=run_id, max_results=500)
        traces = {trace.info.tags["trial_id"]: trace for trace in found}
        assert len(traces) == len(found)
        return traces


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """A real `mlflow server`: on SQLite, or on the database that TEST_MLFLOW_BACKEND names."""
    folder, port = tmp_path_factory.mktemp("server"), free_port()
    sqlite.SqliteStore(folder / "server.db")
    backend = os.environ.get("TEST_MLFLOW_BACKEND", "sqlite:///server.db")
    process = psutil.Popen(
        [sys.executable, "-m", "mlflow", "server", f"--port={port}", "--workers=1", f"--backend-store-uri={backend}"],
        cwd=folder,
        env=os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"},
    )
    while process.poll() is None:
        with suppress(OSError), urllib.request.urlopen(f"http://127.0.0.1:{port}/health"):
            break
        time.sleep(0.2)
    yield f"http://127.0.0.1:{port}"
    for each in [*process.children(recursive=True), process]:
        each.kill()


@pytest.fixture
def local(folder):
    return Sweeps(None, folder.name)


@pytest.fixture(params=["sqlite", pytest.param("server", marks=pytest.mark.slow)])
def sweeps(request, folder):
    return Sweeps(request.getfixturevalue("server") if request.param == "server" else None, folder.name)


def test_runs_and_traces(sweeps):
    unpriced = record("b", replace(CALL, cost_usd=None, input_cost_usd=None), status="limit", error="reached")
    foreign = record("c", spans=[Span("model", "x" * 600, "app", None, START, 0, "text", [1])])
    sweeps.run("s", {"j": [record("a"), unpriced, foreign]}, {"pass_rate_low": 0.25})
    parent, child = map(sweeps.runs().get, "sj")
    assert child.data.tags["mlflow.parentRunId"] == parent.info.run_id
    assert (child.info.run_name, child.info.status) == ("j (not a language model)", "FINISHED")
    assert child.data.params == {"model.id": "reference", "topology.name": "multi", "seed": "0"}
    assert child.data.metrics == {"trials": 2, "graded": 2, "pass_rate_low": 0.25}
    report = sweeps.client.download_artifacts(parent.info.run_id, "report.html", ".")
    assert Path(report).read_text() == "<p>report</p>"

    a, b, c = map(sweeps.traces("j").get, "abc")
    tokens = {"input_tokens": 200, "output_tokens": 20, "total_tokens": 220, "cache_read_input_tokens": 40}
    assert a.info.token_usage == b.info.token_usage == tokens
    assert a.info.cost == {"input_cost": 0.5, "output_cost": 1.0, "total_cost": 1.5}
    assert not b.info.cost and not any("mlflow.llm.cost" in span.attributes for span in b.data.spans)
    assert not c.info.cost and not c.info.token_usage and len(c.data.spans) == 2
    assert (a.info.state, b.info.state, b.info.tags["status"]) == ("OK", "ERROR", "limit")
    assert {x.name: x.value for x in a.info.assessments} == {"contains 4.2": True, "style": 0.5, "tone": None}
    names = {span.span_id: span.name for span in a.data.spans}
    assert [(span.name, span.span_type, names.get(span.parent_id)) for span in a.data.spans] == [
        ("a", "WORKFLOW", None),
        ("boss", "AGENT", "a"),
        ("gpt-4o", "CHAT_MODEL", "boss"),
        ("helper", "CHAIN", "boss"),
        ("helper", "AGENT", "helper"),
        ("gpt-4o", "CHAT_MODEL", "helper"),
        ("calculate", "TOOL", "helper"),
        ("judge: gpt-4o", "CHAT_MODEL", "a"),
    ]
    assert a.data.spans[2].inputs["messages"] == record("a").spans[1].inputs["messages"]


def test_the_same_sweep_updates_its_runs_and_replaces_traces(sweeps):
    sweeps.run("s", {"j": [record("a"), record("b"), record("c")]}, {"cost_usd": 1})
    before, tracing = sweeps.runs(), TracingClient(sweeps.client.tracking_uri)
    for trace in sweeps.traces().values():
        tracing.log_assessment(trace.info.trace_id, Feedback("mine", True))
    regraded = record("a", evaluations=[Evaluation(0.0, "no", False, "new")])
    redone = record("b", start_ns=START + 10**7, spans=[], evaluations=[])
    sweeps.run("s", {"j": [regraded, redone, record("d")]}, concurrency=2)
    after, traces = sweeps.runs(), sweeps.traces()
    assert {k: run.info.run_id for k, run in after.items()} == {k: run.info.run_id for k, run in before.items()}
    assert after["j"].data.tags["concurrency"] == "2"
    assert math.isnan(after["j"].data.metrics.get("cost_usd", math.nan))
    assert (set(traces), set(sweeps.traces("j"))) == (set("abcd"), set("abd"))
    assert {x.name for x in traces["a"].info.assessments} == {"new", "mine"}
    assert (traces["b"].info.assessments, len(traces["b"].data.spans)) == ([], 1)


def test_a_shared_trial_shows_in_each_run_until_one_drops_it(sweeps):
    sweeps.run("s", {"j": [record("a")]})
    sweeps.run("t", {"k": ["a", record("b")]})
    assert (set(sweeps.traces()), set(sweeps.traces("j")), set(sweeps.traces("k"))) == ({"a", "b"}, {"a"}, {"a", "b"})
    assert not any("mlflow.assessment.sourceRunId" in x.metadata for x in sweeps.traces("k")["a"].info.assessments)
    sweeps.run("s", {"j": ["b"]})
    assert (set(sweeps.traces("j")), set(sweeps.traces("k"))) == ({"b"}, {"a", "b"})


def test_what_was_deleted_is_filled_in_and_the_user_told(sweeps, capsys):
    sweeps.run("s", {"j": [record("a")]})
    sweeps.client.delete_run(sweeps.runs()["j"].info.run_id)
    sweeps.run("t", {"k": [record("b")]})
    assert "lacked 1 run" in capsys.readouterr().err
    sweeps.client.delete_experiment(sweeps.experiment)
    assert sweeps.copy() is None
    assert "lacked 1 experiment" in capsys.readouterr().err
    assert (set(sweeps.runs()), len(sweeps.traces("j")["a"].info.assessments)) == (set("sjtk"), 3)
    assert (sweeps.copy(), capsys.readouterr().err) == (None, "")


def test_unfinished_sweeps_do_not_look_finished(sweeps):
    sweeps.run("s", {"j": [record("a")]})
    sweeps.begin("s", {"j": ["a"]})
    sweeps.run("t", {"k": [record("b")]}, {"graded": 1})
    assert [sweeps.runs()[key].info.status for key in "sjk"] == ["KILLED", "KILLED", "FAILED"]


def read_back(sweeps):
    """All that MLflow says, without the ids and places that each store makes up."""
    runs = sweeps.runs()
    said = [
        [run.info.run_name, run.info.status, run.info.start_time, run.info.end_time, run.data.to_dictionary()]
        for _, run in sorted(runs.items())
    ]
    for _, trace in sorted(sweeps.traces("j").items()):
        trace.info.assessments.sort(key=lambda each: each.name)
        assert trace.info.tags.pop("mlflow.artifactLocation").endswith(f"/traces/{trace.info.trace_id}/artifacts")
        said.append(trace.to_dict())
        del said[-1]["info"]["trace_location"]
    for run in runs.values():
        said = json.loads(json.dumps(said).replace(run.info.run_id, "").replace(run.data.tags["maseval.copied"], ""))
    return said


def test_direct_writes_equal_those_of_mlflows_client(local):
    local.run("s", {"j": [record("a"), record("b", replace(CALL, cost_usd=None), error="x")]}, {"pass_rate": 0.5})
    direct = read_back(local)
    sqlite.SqliteStore(other := Path("other.db").absolute())
    local.uri = f"sqlite:///{other}?timeout=20"  # With an option, it is left to the client.
    local.journal.db.execute("UPDATE sweeps SET store = ?", (local.uri,))
    assert local.copy() is None
    assert read_back(local) == direct

    def rows(path, table):  # The columns that searches and dashboards read.
        with closing(sqlite3.connect(path)) as db:
            db.row_factory = sqlite3.Row
            found = map(dict, db.execute(f"SELECT * FROM {table} ORDER BY 1, 2, 3"))
            return [row | {"content": json.loads(row.get("content", "0"))} for row in found]

    for table in ("trace_info", "spans", "assessments", "trace_metrics", "span_metrics"):
        assert rows("mlruns/mlflow.db", table) == rows(other, table)


@pytest.mark.slow
def test_direct_writes_equal_those_through_a_server(local, server):
    local.run("s", {"j": [record("a"), record("b", replace(CALL, cost_usd=None), error="x")]})
    direct, local.uri = read_back(local), server
    local.journal.db.execute("UPDATE sweeps SET store = ?", (server,))
    assert local.copy() is None
    assert read_back(local) == direct


def test_the_installed_mlflow_has_the_schema_that_is_written_directly():
    assert sqlite.SqliteStore(Path("new.db")).has_known_schema()


def test_a_deleted_database_is_filled_in_for_every_sweep(local, capsys):
    local.run("s", {"j": [record(f"a{i}") for i in range(120)]})
    local.run("t", {"k": ["a0", record("b")]})
    Path("mlruns/mlflow.db").unlink()
    local.run("t", {"k": ["a0", "b"]})
    assert "121 earlier trials" in capsys.readouterr().err
    assert [len(local.traces(job)) for job in (None, "j", "k")] == [121, 120, 2]


@pytest.mark.slow
def test_eight_at_once_make_one_whole_store(local):
    for number in range(8):
        local.begin(f"s{number}", {f"j{number}": [record("shared"), record(f"own{number}")]})
    exporters = [Exporter(JOURNAL.absolute(), None) for _ in range(8)]
    for number, exporter in enumerate(exporters):
        exporter.follow(f"s{number}")
    assert [exporter.finish() for exporter in exporters] == [None] * 8
    for exporter in exporters:
        exporter.close()
    assert (len(local.runs()), len(local.traces())) == (16, 9)
    assert all(len(local.traces(f"j{number}")) == 2 for number in range(8))


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def stored_traces():
    with suppress(sqlite3.Error), closing(sqlite3.connect("file:mlruns/mlflow.db?mode=ro", uri=True)) as db:
        return db.execute("SELECT count(*) FROM trace_info").fetchone()[0]
    return 0


def test_it_writes_while_the_sweep_runs_whatever_the_folder_holds(local, monkeypatch):
    for name in ("email", "mlflow", "json"):
        Path(f"{name}.py").write_text("raise SystemExit(3)")
    monkeypatch.setenv("PYTHONPATH", ".")
    local.begin("s", {"j": [record("a")]})
    with closing(Exporter(JOURNAL.absolute(), None)) as exporter:
        assert os.getsid(exporter.process.pid) != os.getsid(0)
        exporter.follow("s")
        wait_for(lambda: stored_traces() == 1)
        local.begin("s", {"j": ["a", record("b")]})
        wait_for(lambda: stored_traces() == 2)
        assert local.runs()["j"].info.status == "RUNNING"


@pytest.mark.slow
def test_kills_while_creating_and_writing_do_no_harm(local):
    local.begin("s", {"j": [record(f"a{i}") for i in range(300)]})
    for moment in (Path("mlruns/mlflow.db").exists, stored_traces):
        with closing(Exporter(JOURNAL.absolute(), None)) as exporter:
            exporter.follow("s")
            wait_for(moment)
    assert local.copy("s") is None
    assert [len(trace.data.spans) for trace in local.traces("j").values()] == [8] * 300


def test_it_ends_with_a_killed_command_and_has_created_nothing():
    script = """import os, pathlib, maseval_hydra.tracking.exporter as e
exporter = e.Exporter(pathlib.Path("mlruns/journal.sqlite").absolute(), None)
print(exporter.process.pid, flush=True)
os.kill(os.getpid(), 9)"""
    pid = int(subprocess.run([sys.executable, "-c", script], stdout=subprocess.PIPE).stdout)
    with suppress(psutil.NoSuchProcess):
        wait_for(lambda: psutil.Process(pid).status() == psutil.STATUS_ZOMBIE)
    assert not list(Path().iterdir())


def test_a_store_that_is_down_gives_its_cause_and_no_password(local):
    local.uri = f"http://me:pw1@127.0.0.1:{free_port()}"
    local.begin("s", {"j": [record("a")]})
    assert local.copy("s") == local.uri.replace("pw1", "[redacted]") + ": Connection refused"
