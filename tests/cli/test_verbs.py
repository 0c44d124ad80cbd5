import csv
import json
from pathlib import Path

import pandas as pd
import pytest

from benchmarks.provider import plan
from maseval_hydra import InputError, load_results, run
from maseval_hydra.analysis.files import read_results
from maseval_hydra.cli import dispatch
from tests.conftest import sums, write_tasks

PUBLIC = """experiment task_id topology framework model seed status passed score answer error seconds model_calls
tool_calls input_tokens cached_tokens output_tokens cost_usd judge_cost_usd tags agents evaluations""".split()  # noqa: SIM905
HOSTILE = '=HYPERLINK("x")\n[bold]é\x1b[2J, 42 \ud800'


def test_reading_results(provider, capsys, monkeypatch):
    delegating = plan({"call": "specialist", "text": sums(1)[0]}, {"say": HOSTILE})
    tasks = write_tasks({"prompt": delegating, "tags": {"kind": "odd"}}, plan({"say": "-1"}), plan({"fail": [400] * 9}))
    run([tasks, *provider.overrides, "tasks.limit=1", "name=earlier"])
    run([tasks, *provider.overrides, "topology=multi", "model.temperature=0,0.5"])

    assert (len(load_results()), len(load_results(everything=True))) == (6, 7)
    assert list(load_results()["model.temperature"]) == [0, 0.5] * 3
    for filters, rows in {
        "experiment=earlier": 1,
        "tags.kind=odd": 3,
        "passed=false": 2,
        "model.temperature=0": 3,
    }.items():
        assert len(load_results(filters)) == rows
    assert len(load_results("task_id=t0,t1", "topology=multi", "seed=0")) == 4
    with pytest.raises(InputError, match="unknown filter 'topolgy'; did you mean 'topology'"):
        load_results("topolgy=multi")
    with pytest.raises(InputError, match="no trial matches topology=debate"):
        load_results("topology=debate")

    monkeypatch.setattr("maseval_hydra.analysis.export.ROWS_AT_ONCE", 4)
    for name in ("t.jsonl", "t.csv", "t.parquet"):
        assert dispatch(["export", "--out", name]) == 0
        assert list(read_results(Path(name), True)["passed"]) == [True, True, False, False, pd.NA, pd.NA]
    row = json.loads(Path("t.jsonl").read_text().splitlines()[0])
    assert list(row)[: len(PUBLIC)] == PUBLIC
    assert (row["answer"], row["cost_usd"], row["input_tokens"]) == (HOSTILE.replace("\ud800", "?"), None, 400)
    assert {name: usage["model_calls"] for name, usage in row["agents"].items()} == {
        "orchestrator": 2,
        "calculator_specialist": 2,
    }
    with Path("t.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [line["answer"][:3] for line in csv.DictReader(file)] == ["'=H"] * 2 + ["'-1"] * 2 + [""] * 2
    assert dispatch(["export", "--out", "t.xml"]) == 2

    capsys.readouterr()
    dispatch(["show", "task_id=t0", "topology=multi"])
    shown = capsys.readouterr().out
    for part in (
        "  calculator_specialist is asked:",
        "calls calculator_calculate",
        "[bold]é\\x1b[2J",
        "PASS contains",
        "all agents",
    ):
        assert part in shown
    dispatch(["show"])
    assert "FAIL contains (0 of 1): the answer does not contain '42'" in capsys.readouterr().out


def test_a_journal_of_a_later_format_is_refused(provider):
    from maseval_hydra.tracking.journal import Journal

    Journal().db.execute("PRAGMA user_version = 99")
    with pytest.raises(InputError, match=r"format 99.*upgrade"):
        load_results()
