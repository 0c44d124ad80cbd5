import json
from pathlib import Path

import pytest

from maseval_hydra import load_results, run
from maseval_hydra.cli import dispatch
from maseval_hydra.trial.foreign import record_of
from tests.conftest import sums, trace_count, write_tasks

CASE = """
llm_judge: openai/named-in-the-file
checkpoints:
  - {points: 1, criteria: It looked up the tide.}
  - {points: 2, criteria: It booked the ferry.}
ground_truth: %s
"""
QUESTION = json.dumps([{"role": "user", "content": "How high is the tide?"}])
INFERENCE = [
    {
        "openinference.span.kind": "LLM",
        "llm.model_name": "gpt-4o",
        "input.value": QUESTION,
        "llm.token_count.prompt": 70,
    },
    {
        "openinference.span.kind": "TOOL",
        "tool.name": "tide",
        "input.value": '{"port": "Oban"}',
        "output.value": "3.449",
    },
    {
        "openinference.span.kind": "LLM",
        "output.value": '[{"role": "assistant", "content": "3.449 m at 14:10"}]',
        "llm.token_count.completion": 9,
    },
]
TELEMETRY = [
    {"gen_ai.operation.name": "call_llm", "gen_ai.input.messages": QUESTION, "gen_ai.usage.input_tokens": 70},
    {
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": "tide",
        "gen_ai.tool.args": '{"port": "Oban"}',
        "gen_ai.output": "3.449",
    },
    {"gen_ai.operation.name": "call_llm", "gen_ai.output": "3.449 m at 14:10", "gen_ai.usage.output_tokens": 9},
]


def spans(attributes, at=lambda i: 1_700_000_000_000_000_000 + i):
    return [
        {"name": "s", "start_time": at(i), "end_time": at(i + 1), "attributes": a} for i, a in enumerate(attributes)
    ]


SHAPES = {
    "spans": spans(INFERENCE, lambda i: f"2026-03-01T10:00:0{i}.5Z"),
    "strings": list(map(json.dumps, reversed(spans(INFERENCE)))),
    "floats": spans(INFERENCE, lambda i: 1.7e18 + i * 1e9),
    "object": {"spans": spans(INFERENCE), "final_output": "3.449 m at 14:10"},
    "telemetry": {"spans": spans(TELEMETRY), "final_output": None},
}


@pytest.fixture
def judge(provider):
    provider.models["judge"] = lambda r: {"say": json.dumps({"reason": "Seen.", "passed": "ferry" not in str(r)})}
    return ["judge.id=openai/judge", f"judge.api_base={provider.url}"]


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_of_trace_reads_the_same(shape):
    record = record_of(SHAPES[shape], "t")
    assert (record.prompt, record.answer, record.usage.tokens) == ("How high is the tide?", "3.449 m at 14:10", 79)
    assert [(s.name, s.inputs, s.outputs) for s in record.spans if s.kind == "tool"] == [
        ("tide", {"port": "Oban"}, "3.449")
    ]


@pytest.mark.parametrize("truth", ["{value: 3.45, points: 5}", "[{name: Height, value: 3.45, points: 5}]"])
def test_grading_traces(provider, judge, capsys, truth):
    Path("case.yaml").write_text(CASE % truth)
    Path("good.json").write_text(json.dumps(SHAPES["strings"]))
    Path("silent.json").write_text(json.dumps({**SHAPES["object"], "final_output": ""}))
    assert dispatch(["grade", "good.json", "silent.json", "--case", "case.yaml", *judge]) == 0
    printed = capsys.readouterr().out
    for part in (
        "good: 6 of 8 points",
        "PASS  [1] It looked up the tide.",
        "FAIL  [2] It booked the ferry.",
        "token F1 is 0.00",
    ):
        assert part in printed
    assert "silent: 0 of 8 points" in printed
    assert (provider.ledger["requests"], trace_count()) == (2, 2)


def test_a_file_that_is_no_trace(capsys):
    Path("case.yaml").write_text("ground_truth: {value: 1}")
    Path("odd.json").write_text('{"hello": 1}')
    assert dispatch(["grade", "odd.json", "--case", "case.yaml"]) == 2
    assert "odd.json is not a trace that can be graded ('spans' is missing)" in capsys.readouterr().err


def test_the_published_traces_and_cases(samples, judge, capsys):
    traces = [str(path) for path in (samples / "any-agent").glob("*.json")]
    for case in (samples / "any-agent").glob("*.yaml"):
        assert dispatch(["grade", *traces, "--case", str(case), *judge]) == 0
        printed = capsys.readouterr()
        assert printed.out.count("3 of 8 points") == 5
        assert "Spent" not in printed.out
        assert "lacked" not in printed.err
    frame = load_results()
    assert (frame["answer"].str.len() > 50).all()
    assert (frame["cost_usd"] > 0).all()


def test_grading_stored_trials_again_runs_no_agent(provider, judge):
    run([write_tasks(*sums(2)), *provider.overrides, "fresh=true"])
    rubric = [{"type": "contains", "value": "42"}, {"type": "llm_judge", "criteria": "It booked the ferry."}]
    write_tasks(*({"prompt": prompt, "evaluators": rubric} for prompt in sums(3)))
    assert dispatch(["grade", *judge]) == 1  # The third task has never been run.
    assert list(load_results()["score"]) == [0.5, 0.5]
    assert [request["model"] for request in provider.requests] == ["stub"] * 4 + ["judge"] * 2
    assert trace_count() == 2
