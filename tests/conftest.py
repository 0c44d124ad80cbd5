import json
import os
import signal
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import pytest

from benchmarks.provider import Provider, plan
from maseval_hydra import runtime, secrets
from maseval_hydra.models.gateway import Gateway
from maseval_hydra.models.governor import Governor
from maseval_hydra.sweep.compose import compose, hydra_app
from maseval_hydra.sweep.plan import make_plan
from maseval_hydra.sweep.wallet import Wallet
from maseval_hydra.trial.run import run_trial

ROOT = Path(__file__).parents[1]
COMMAND = str(Path(sys.executable).with_name("maseval-hydra"))

# A shell's background job ignores Ctrl-C, and so would the commands that the tests start.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Every test works in an empty folder, with no key, and forgets the modules that it wrote there."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(secrets, "_secrets", ())
    for name in list(os.environ):
        if name.endswith(("_API_KEY", "_AUTH_TOKEN", "_BASE_URL")) or name == "MLFLOW_TRACKING_URI":
            monkeypatch.delenv(name)
    yield tmp_path
    runtime.close_all()
    for file in tmp_path.glob("*.py"):
        if Path(getattr(sys.modules.get(file.stem), "__file__", None) or "/").parent == tmp_path:
            del sys.modules[file.stem]


@pytest.fixture
def samples():
    """Other tools' real files, where they lie beside the clone."""
    found = ROOT.parent / "shared" / "samples"
    if not found.is_dir():
        pytest.skip("no samples beside the clone")
    return found


@pytest.fixture
def provider():
    """A scripted provider on loopback. `overrides` points the model at it."""
    server = Provider()
    server.requests = []
    runner = runtime.submit(server.start()).result()
    server.overrides = ["model.id=openai/stub", f"model.api_base={server.url}"]
    yield server
    runtime.submit(runner.cleanup()).result()


def write_tasks(*tasks, name="tasks.jsonl"):
    """Write tasks, each a prompt or a dict, filling in what is left out. Returns the override that selects them."""
    defaults = {"tools": ["calculator"], "evaluators": [{"type": "contains", "value": "42"}]}
    rows = [{"id": f"t{i}", **defaults, **({"prompt": t} if isinstance(t, str) else t)} for i, t in enumerate(tasks)]
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return f"tasks.path={name}"


def planned(*overrides):
    with hydra_app(overrides) as app:
        _, configs = compose(app, overrides, multirun=True)
    return make_plan(configs, overrides)


def trials(*overrides):
    """Plan and run trials for real, without the journal and MLflow. Returns their records in the plan's order."""
    sweep = planned(*overrides)
    gateway = Gateway(Governor(Wallet(None, 0)))
    with ThreadPoolExecutor(1 if sweep.one_at_a_time else sweep.settings.concurrency) as pool:
        return list(pool.map(lambda pair: run_trial(pair[1], gateway), sweep.interleaved()))


def command(*arguments, status=0, **options):
    """Run the installed command as a user would. Returns all that it printed."""
    done = subprocess.run(
        [COMMAND, *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
        **options,
    )
    assert done.returncode == status, done.stdout
    assert "Traceback" not in done.stdout, done.stdout
    return done.stdout


def started(*arguments, **options):
    """The command as a process of its own group, as a shell starts it."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return subprocess.Popen([COMMAND, *arguments], text=True, start_new_session=True, **pipes, **options)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def stored(query, database="journal.sqlite"):
    """The first value that a query gives from the journal or MLflow's database; None while there is none."""
    if not Path("mlruns", database).exists():
        return None
    with closing(sqlite3.connect(Path("mlruns", database), timeout=60)) as db, suppress(sqlite3.OperationalError):
        return db.execute(query).fetchone()[0]


def trace_count():
    return stored("SELECT count(*) FROM trace_info", "mlflow.db")


def alive(processes):
    return [process for process in processes if process.is_running() and process.status() != "zombie"]


def sums(count, **step):
    """Prompts that each take a calculator call and an answer."""
    return [plan({"call": "calculat", "text": f"{i}+1", **step}, {"say": "42", **step}) for i in range(count)]
