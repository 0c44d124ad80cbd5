"""What a released version stored must open, whole, in every later one. Never write journal-1.sql again."""

import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from maseval_hydra import load_results, run
from maseval_hydra.cli import dispatch
from maseval_hydra.tracking.journal import JOURNAL, Journal
from tests.conftest import trace_count, write_tasks

CALL = {"tool": "calculator_calculate", "args": {"expression": "6*7"}}
TASKS = [
    {"prompt": "Six sevens, é?", "tags": {"kind": "sum"}, "solution": [CALL, {"answer": "42"}]},
    {"prompt": "Wrong", "solution": [{"answer": "41"}]},
    {"prompt": "Long", "solution": [*[CALL] * 9, {"answer": "42"}]},
]
# With no `requires`, identities do not depend on the version of smolagents.
SWEEP = ["model=reference", "model.price.input=1", "model.price.output=2", "topology=single,multi"]
SWEEP += ["limits.model_calls=5", "framework.requires=[]"]


@pytest.fixture(autouse=True)
def format_1():
    JOURNAL.parent.mkdir()
    with closing(sqlite3.connect(JOURNAL)) as db:
        db.executescript(Path(__file__).with_name("journal-1.sql").read_text(encoding="utf-8"))


def test_it_is_read_whole(capsys):
    frame = load_results()
    assert list(frame["status"]) == ["ok"] * 4 + ["limit"] * 2
    assert list(frame["passed"]) == [True] * 2 + [False] * 4
    assert list(frame["model_calls"]) == [2, 4, 1, 1, 5, 5]
    assert (frame.loc[0, "tags"], frame.loc[0, "evaluations"][0]["name"]) == ({"kind": "sum"}, "contains")
    for row in frame.itertuples():
        record = Journal().record(row.record)
        assert (record.usage.cost_usd, record.score) == (row.cost_usd, row.score)
    assert [dispatch(verb) for verb in (["show", "task_id=t0", "topology=multi"], ["compare"], ["report"])] == [0] * 3
    assert "calculator_specialist is asked" in capsys.readouterr().out


def test_its_trials_are_reused_and_reach_mlflow(capsys):
    run([write_tasks(*TASKS), *SWEEP])
    assert "0 to run, 6 reused" in capsys.readouterr().err
    assert trace_count() == 6
