import json

import pytest

from maseval_hydra.cli import dispatch
from tests.analysis.frames import factorial, pair


@pytest.fixture(autouse=True)
def tables(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pair("1111111100", "1111100000", seeds=5).assign(cost_usd=[0.024] * 50 + [0.01] * 50).to_csv("two.csv", index=False)
    factorial(10).to_json("eight.jsonl", orient="records", lines=True)


def as_json(capsys, words, status=0):
    assert dispatch(["compare", "--json", *words.split()]) == status
    return json.loads(capsys.readouterr().out)


def test_the_json_has_the_documented_shape(capsys):
    result = as_json(capsys, "--from two.csv --baseline topology=single")
    expected = {"condition": {"topology": "multi"}, "tasks": 10, "trials": 50, "graded": 50, "pass_rate": 0.8}
    multi, (contrast,) = result["conditions"][1], result["comparisons"]
    assert multi.items() >= expected.items()
    assert [multi["pass_k"]["2"], multi["cost_usd"], *multi["interval"]] == pytest.approx([0.8, 1.2, 0.44, 0.97], 0.01)
    assert (contrast["baseline"], contrast["verdict"]) == ({"topology": "single"}, "inconclusive")
    assert [contrast[key] for key in ("difference", "p", "cost_ratio")] == pytest.approx([0.3, 0.25, 2.4])


def test_a_gate_sets_the_exit_status(capsys):
    assert as_json(capsys, "--from two.csv --max-drop 0 --max-cost-ratio 2.4")["gate"]["passed"]
    assert "costs 2.4 times" in as_json(capsys, "--from two.csv --max-cost-ratio 2", status=1)["gate"]["failures"][0]


def test_filters_apply_to_a_file(capsys):
    result = as_json(capsys, "--from eight.jsonl model=gemini framework=langgraph tags.kind=kind-0,kind-1 seed=0")
    assert [each["trials"] for each in result["conditions"]] == [4, 4]


def test_report_writes_the_page(tmp_path):
    assert dispatch(["report", "--from", "eight.jsonl", "--out", "pages/r.html"]) == 0
    assert "expected 42 in the answer" in (tmp_path / "pages/r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("compare --from two.csv --baseline single", "KEY=VALUE"),
        ("compare --from two.csv --min-pass-rate 80", "from 0 to 1"),
        ("compare --from two.csv --max-cost-ratio nan", "a number"),
        ("compare --from two.csv topology=debate", "no trials"),
        ("compare --from absent.jsonl", "absent.jsonl"),
        ("report --from two.csv --out two.csv", ".html"),
    ],
)
def test_mistakes_are_refused(capsys, words, message):
    assert dispatch(words.split()) == 2
    assert message in capsys.readouterr().err
