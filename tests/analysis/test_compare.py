import json

import numpy as np
import pandas as pd
import pytest
from rich.console import Console

from maseval_hydra.analysis import gate
from maseval_hydra.analysis.compare import compare, job_metrics
from maseval_hydra.analysis.terminal import summary
from maseval_hydra.errors import InputError
from tests.analysis.frames import contrast, factorial, pair, table, trials


def shown(frame, **options):
    console = Console(width=80, color_system=None)
    with console.capture() as capture:
        console.print(summary(compare(frame, **options)))
    return capture.get()


@pytest.mark.parametrize("seeds", [1, 5])
def test_the_task_is_the_unit(seeds):
    result = contrast(pair("1111111100", "1111100000", seeds))
    assert (result.difference, result.p, result.verdict) == (pytest.approx(0.3), pytest.approx(0.25), "inconclusive")
    assert result.interval == pytest.approx((-0.087, 0.587), abs=0.001)
    assert (result.won, result.lost) == (["t5", "t6", "t7"], [])
    assert f"About {result.tasks_needed} tasks would settle" in result.sentence
    assert compare(trials("11111", seeds)).conditions[0].interval[0] < 0.6


def test_six_wins_decide_and_five_do_not():
    assert contrast(pair("1" * 5, "0" * 5)).verdict == "inconclusive"
    assert contrast(pair("1" * 6, "0" * 6)).verdict == "better"
    assert contrast(pair("0" * 6, "1" * 6)).verdict == "worse"


def test_several_comparisons_are_corrected_and_their_intervals_with_them():
    result = compare(table(pair("1" * 6, "0" * 6), trials("0" * 6, topology="debate"))).comparisons[1]
    assert (result.p_unadjusted, result.p) == pytest.approx((1 / 32, 1 / 16))
    assert result.verdict == "inconclusive" and result.interval[0] < 0


def test_the_figures_of_a_condition():
    frame = pd.DataFrame({"task_id": list("aaaab"), "seed": [0, 1, 2, 3, 0], "passed": [1, 1, 1, 0, 0]})
    frame = table(frame, pd.DataFrame([{"task_id": "b", "seed": 1, "passed": 1}]))
    (result,) = compare(frame.assign(cost_usd=0.5, seconds=range(6))).as_dict()["conditions"]
    assert result["pass_rate"] == pytest.approx((3 / 4 + 1 / 2) / 2)
    assert result["pass_k"] == pytest.approx({"1": 0.625, "2": 0.25})
    assert result["pass_at_k"] == pytest.approx({"1": 0.625, "2": 1})
    assert (result["cost_usd"], result["cost_per_pass"], result["seconds_median"]) == (3, 0.75, 2.5)


def test_ungraded_trials_block_a_verdict_only_if_they_could_change_it():
    blocked = contrast(pair("1" * 6 + "??", "0" * 6 + "11"))
    assert blocked.verdict == "inconclusive" and blocked.interval[0] < 0 and "2 ungraded trials" in blocked.sentence
    assert contrast(pair("1" * 20 + "?", "0" * 20 + "1")).verdict == "better"


def test_verdict_p_and_interval_always_agree_and_the_order_of_rows_is_nothing():
    rng, seen = np.random.default_rng(0), set()
    for _ in range(60):
        chances = [[rate * 0.97, (1 - rate) * 0.97, 0.03] for rate in rng.random(3)]
        frame = table(*(trials(rng.choice(list("10?"), 25, p=p), model=f"m{n}") for n, p in enumerate(chances)))
        result = compare(frame)
        assert result.as_dict() == compare(frame.sample(frac=1, random_state=1)).as_dict()
        for each in result.comparisons:
            low, high = each.interval
            assert each.verdict == ("better" if low > 0 else "worse" if high < 0 else "inconclusive")
            assert (each.p < 0.05) == (each.verdict != "inconclusive")
            seen.add(each.verdict)
    assert len(seen) == 3


def test_one_pass_and_nine_outages_is_not_a_perfect_score():
    text = shown(trials("1" + "?" * 9))
    assert "1 of 10 graded" in text and "100" not in text and "1.00" not in text
    assert "100%" not in shown(trials("1" * 999 + "0")) + shown(trials("1" * 99 + "?"))


@pytest.mark.parametrize("frame", [trials("1"), trials("??"), pair("??", "??"), pair("1?", "?1"), pair("0", "0")])
def test_tiny_and_ungraded_sweeps(frame):
    assert "graded" in shown(frame)
    result = json.loads(json.dumps(compare(frame).as_dict(), allow_nan=False))
    assert all(each["verdict"] == "inconclusive" for each in result["comparisons"])


@pytest.mark.parametrize("column", ["task_hash", "grading_id"])
def test_only_the_same_task_under_the_same_evaluators_is_paired(column):
    frame = pair("1" * 8, "0" * 8).assign(**{column: ["edited"] * 3 + ["same"] * 13})
    assert (contrast(frame).tasks, contrast(frame).verdict) == (5, "inconclusive")
    assert "3 tasks whose content or evaluators differ" in " ".join(compare(frame).notes)


def test_a_trial_that_ran_again_counts_once_as_its_latest_version():
    old = trials("00", seeds=2, task_hash="old", finished=1.0, trial_id="a")
    new = trials("1", task_hash="new", finished=2.0, trial_id="b")
    result = compare(table(new, old, new))
    assert (result.conditions[0].trials, result.conditions[0].pass_rate) == (3, 0.5)
    assert "Left out: 2 trials" in result.notes[0]


def test_two_task_files_in_one_sweep_may_share_ids():
    frame = table(trials("11", job_id="a", task_hash="aaa"), trials("0", job_id="b", task_hash="bbb"))
    result = compare(frame.assign(sweep_id="s"))
    assert (result.task_of_row, result.conditions[0].graded) == (["t0 #aaa", "t1", "t0 #bbb"], 3)


def test_clustered_tasks_count_as_one():
    frame = pair("1" * 12, "0" * 12)
    frame["tags"] = [{"kind": task % 3} for task in range(12)] * 2
    assert contrast(frame).verdict == "better"
    assert contrast(frame, cluster="kind").p == pytest.approx(0.25)
    assert contrast(frame.assign(group=[0, 1, 2] * 8), cluster="group").p == pytest.approx(0.25)
    with pytest.raises(InputError, match="did you mean 'kind'"):
        compare(frame, cluster="kinds")


def test_a_baseline_is_matched_in_all_else():
    result = compare(factorial(), {"framework": "langgraph"})
    assert len(result.comparisons) == 4
    assert all(each.baseline == each.condition | {"framework": "langgraph"} for each in result.comparisons)
    assert compare(factorial()).baseline == {"topology": "single"}


def test_a_baseline_need_not_share_settings_that_only_the_other_has():
    debates = [trials("11", topology="debate", **{"topology.n": n}) for n in (2, 3)]
    result = compare(table(*debates, trials("10", topology="single")))
    assert [each.label for each in result.comparisons] == ["debate topology.n=2", "debate topology.n=3"]
    assert contrast(table(*debates), baseline={"topology.n": "3.0"}).baseline == {"topology.n": 3}


def test_systems_that_differ_in_everything_are_still_compared():
    frame = table(trials("11", topology="multi", model="a"), trials("10", topology="single", model="b"))
    assert contrast(frame).baseline == {"topology": "single", "model": "b"}
    assert "has no baseline" in shown(frame, baseline={"topology": "single"})


def test_naming_a_baseline():
    frame = table(*(trials("10", model=name) for name in ("local/small", "hosted/a", "hosted/b", "reference")))
    assert compare(frame, {"model": "local"}).baseline == compare(frame).baseline == {"model": "local/small"}
    assert "reference (not a language model) against" in shown(frame)
    for asked, message in [({"model": "hosted"}, "could be"), ({"model": "x"}, "unknown"), ({"modle": "x"}, "mean")]:
        with pytest.raises(InputError, match=message):
            compare(frame, asked)


def test_notes_and_timings_in_anyones_table_are_not_conditions():
    frame = table(trials("1111", system="new"), trials("1000", system="baseline"))
    frame = frame.assign(latency=range(8), category=list("abab") * 2)
    assert contrast(frame).condition == {"system": "new"}
    assert "latency, category" in compare(frame).notes[-1]


def test_effects_rank_the_factors():
    model, topology, framework = compare(factorial()).effects
    assert (model.factor, topology.factor, framework.factor) == ("model", "topology", "framework")
    rates = factorial().groupby("model").passed.mean()
    assert model.spread == pytest.approx(rates.max() - rates.min())
    assert model.interval[0] > 0 > framework.interval[0]
    assert compare(pair("11", "10")).effects == []


def test_the_frontier_takes_no_unknown_cost_as_free():
    costs = {"a": ("1100", 1), "b": ("1110", 2), "c": ("1100", 3), "d": ("1111", None), "e": ("1???", 0.1)}
    result = compare(table(*(trials(marks, model=name, cost_usd=cost) for name, (marks, cost) in costs.items())))
    assert [each.frontier for each in result.conditions] == [True, True, False, None, None]
    assert [each.cost_ratio for each in result.comparisons[:3]] == [2, 3, None]


def test_the_frontier_of_free_models_is_in_tokens():
    used = {"a": ("1100", 10), "b": ("1100", 50), "c": ("1110", 90)}
    frames = (
        trials(marks, model=name, cost_usd=0.0, input_tokens=n, output_tokens=1) for name, (marks, n) in used.items()
    )
    assert [each.frontier for each in compare(table(*frames)).conditions] == [True, False, True]


@pytest.mark.parametrize(
    ("multi", "single", "limits", "passes"),
    [
        ("11110", "11110", (0.8, 0, 1), True),
        ("11100", "11110", (0.8, None, None), False),
        ("1????", "11111", (0.8, None, None), False),
        ("11110", "11111", (None, 0.2, None), True),
        ("11100", "11111", (None, 0.2, None), False),
        ("111??", "11111", (None, 0.2, None), False),
        ("11100", "111??", (None, 0.2, None), False),
        ("?????", "11111", (None, 1, None), False),
        ("11111", "11111", (None, None, 0.9), False),
        ("1111?", "11111", (None, None, 2), False),
    ],
)
def test_the_gate(multi, single, limits, passes):
    assert (not gate.failures(compare(pair(multi, single).assign(cost_usd=1.0)), *limits)) == passes


def test_the_gate_fails_when_it_has_nothing_to_check():
    assert "unknown" in gate.failures(compare(pair("11", "11")), None, None, 2)[0]
    assert "no pair" in gate.failures(compare(trials("11")), None, 0.1, None)[0]


def test_job_metrics_total_every_trial_and_leave_out_the_unknown():
    spent = {"input_tokens": 10, "model_calls": 1}
    metrics = job_metrics(table(trials("10?", job_id="a", cost_usd=0.5, **spent), trials("?", job_id="b", **spent)))
    assert metrics["a"].items() >= {"pass_rate": 0.5, "graded": 2, "input_tokens": 30, "cost_usd": 1.5}.items()
    assert metrics["a"]["pass_rate_low"] < 0.5 < metrics["a"]["score_high"]
    assert metrics["b"] == {"tasks": 1, "trials": 1, "graded": 0, **spent}


def test_the_summary_fits_80_columns_with_whole_names_and_no_markup():
    frame = factorial()
    text = shown(frame.assign(task_id="[red]\x1b[2J" + frame.task_id))
    assert max(map(len, text.splitlines())) <= 80 and "…" not in text
    assert "multi langgraph openrouter/meta-llama/llama-3.3-70b-instruct\n" in text
    assert "[red]" in text and "\x1b" not in text
