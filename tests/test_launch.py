"""Whole sweeps from Python: reuse, money, failures and hooks."""

import asyncio
import json
from pathlib import Path

import pytest

from benchmarks.provider import plan
from maseval_hydra import InputError, load_results, run
from tests.conftest import stored, sums, trace_count, write_tasks

PRICED = ["model.price.input=10", "model.price.output=100"]
CALL = 0.002


def test_only_new_trials_run(provider, capsys):
    sweep = [write_tasks(*sums(4)), *provider.overrides]
    run([*sweep, "tasks.limit=2"])
    frame = run(["concurrency=2", "framework=langgraph,smolagents", *reversed(sweep)])
    assert "8 trials: 6 to run, 2 reused" in capsys.readouterr().err
    assert (provider.ledger["requests"], frame["passed"].sum(), trace_count()) == (16, 8, 8)

    write_tasks(*sums(3), "An edited prompt " + plan({"say": "41"}))
    assert run([*sweep, "framework=smolagents,langgraph"])["passed"].sum() == 6
    assert provider.ledger["requests"] == 18
    assert (len(load_results()), len(load_results(everything=True))) == (8, 10)


def test_fresh_runs_again_and_keeps_what_was(provider):
    sweep = [write_tasks(*sums(2)), *provider.overrides]
    for extra in ([], ["fresh=true"], ["fresh=true"]):
        run([*sweep, *extra])
    assert (provider.ledger["requests"], len(load_results()), len(load_results(attempts=True))) == (12, 2, 6)
    assert trace_count() == 2


def test_the_budget_cuts_trials_off_and_they_run_when_it_is_raised(provider, capsys):
    sweep = [write_tasks(*sums(20)), *provider.overrides, *PRICED, "concurrency=4"]
    frame = run([*sweep, f"budget_usd={10 * CALL}"])
    assert 10 <= provider.ledger["answered"] <= 10 + 3
    assert frame["passed"].all()
    assert f"{len(frame)} of 20 graded. Raise budget_usd" in capsys.readouterr().err
    assert run([*sweep, "budget_usd=1"])["passed"].sum() == 20
    assert stored("SELECT spent_usd FROM sweeps") == pytest.approx(provider.ledger["answered"] * CALL)


def test_a_new_price_is_applied_to_stored_trials(provider):
    sweep = [write_tasks(*sums(2)), *provider.overrides]
    assert run(sweep)["cost_usd"].isna().all()
    assert list(run([*sweep, *PRICED])["cost_usd"]) == pytest.approx([2 * CALL] * 2)
    assert provider.ledger["requests"] == 4
    assert stored("SELECT spent_usd FROM sweeps ORDER BY started DESC") == pytest.approx(4 * CALL)


def test_a_dry_run_calls_nothing_and_estimates_from_earlier_trials(provider, capsys):
    sweep = [write_tasks(*sums(10)), *provider.overrides, *PRICED]
    assert run([*sweep, "dry_run=true"]).empty
    assert "No cost estimate" in capsys.readouterr().out
    assert not Path("mlruns").exists()
    run([*sweep, "tasks.limit=2"])
    run([*sweep, "seed=0,1", "dry_run=true"])
    printed = capsys.readouterr().out
    assert "20 trials: 18 to run, 2 reused" in printed
    assert f"About ${18 * 2 * CALL:.4f}" in printed
    assert provider.ledger["requests"] == 4


def test_a_judge_with_no_verdict_is_an_error_and_only_grading_is_done_again(provider):
    tasks = write_tasks({"prompt": sums(1)[0], "evaluators": [{"type": "llm_judge", "criteria": "It is right."}]})
    sweep = [tasks, *provider.overrides, "judge.id=openai/judge", f"judge.api_base={provider.url}"]
    provider.models["judge"] = lambda _: {"say": "Hard to say."}
    row = run(sweep).iloc[0]
    assert (row["status"], row.isna()["score"], row.isna()["passed"]) == ("grader_error", True, True)
    provider.models["judge"] = lambda _: {"say": json.dumps({"reason": "It is.", "passed": True})}
    row = run(sweep).iloc[0]
    assert (row["status"], row["passed"], row["model_calls"], row["input_tokens"]) == ("ok", True, 2, 200)
    assert [request["model"] for request in provider.requests] == ["stub"] * 2 + ["judge"] * 3
    assert trace_count() == 1


def test_two_judges_share_one_run_of_the_agent(provider):
    tasks = write_tasks({"prompt": sums(1)[0], "evaluators": [{"type": "llm_judge", "criteria": "It is right."}]})
    for name, verdict in (("kind", True), ("harsh", False)):
        provider.models[name] = lambda _, verdict=verdict: {"say": json.dumps({"reason": "So.", "passed": verdict})}
    frame = run([tasks, *provider.overrides, "judge.id=openai/kind,openai/harsh", f"judge.api_base={provider.url}"])
    assert list(frame["passed"]) == [True, False]
    assert provider.ledger["requests"] == 4


def test_fail_fast(provider):
    tasks = write_tasks(*sums(1), plan({"say": "42", "fail": [400]}), *sums(9)[1:])
    frame = run([tasks, *provider.overrides, "fail_fast=true", "concurrency=1"])
    assert list(frame["status"]) == ["ok", "provider_error"]


def test_callbacks_are_called_and_cannot_lose_anything(provider, capsys):
    Path("hooks.py").write_text(
        "class Log:\n"
        "    def on_sweep_start(self, plan): print('start', len(plan.jobs))\n"
        "    def on_trial_start(self, spec): print('trial', spec.task.id)\n"
        "    def on_trial_end(self, spec, record): print('done', record.passed); 1 / 0\n"
        "    def on_sweep_end(self, frame): print('end', len(frame))\n"
    )

    async def in_a_notebook():
        return run([write_tasks(*sums(2)), *provider.overrides, "concurrency=1", "callbacks=[{_target_:hooks.Log}]"])

    assert asyncio.run(in_a_notebook())["passed"].sum() == 2
    printed = capsys.readouterr()
    assert printed.out.startswith("start 1\ntrial t0\ndone True\ntrial t1\ndone True\n")
    assert "end 2" in printed.out
    assert printed.err.count("Log.on_trial_end failed, and the sweep goes on: ZeroDivisionError") == 1


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("model.id=gemini/gemini-2.5-flash", "set GEMINI_API_KEY"),
        ("model.id=cohere/command-r", "set COHERE_API_KEY"),
        ("model.id=nonesuch-7b", "no provider is known"),
    ],
)
def test_a_model_that_cannot_be_used_is_refused_before_any_call(provider, override, message):
    with pytest.raises(InputError, match=message):
        run([write_tasks(*sums(1)), override])
    assert stored("SELECT count(*) FROM sweeps") == 0


@pytest.mark.slow
@pytest.mark.parametrize(("experiment", "jobs"), [("topologies", 6), ("frameworks", 6)])
def test_the_named_experiments(experiment, jobs):
    frame = run([f"experiment={experiment}", "model=reference"])
    assert (frame["passed"].sum(), set(frame["experiment"])) == (5 * jobs, {experiment})


@pytest.mark.slow
def test_the_models_experiment(provider):
    """Each preset keeps its place in the sweep, and is answered from loopback."""
    Path("conf/model").mkdir(parents=True)
    for preset in ("gemini_flash", "gpt_mini", "claude_haiku"):
        settings = {"id": f"openai/{preset}", "api_base": provider.url, "price": {"input": 1, "output": 1}}
        Path(f"conf/model/{preset}.yaml").write_text(json.dumps(settings))
    frame = run(["experiment=models", "framework=langgraph"])
    assert frame.groupby("model")["passed"].count().tolist() == [100] * 3
