import os
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

from maseval_hydra.errors import InputError
from tests.conftest import ROOT, planned, write_tasks

MODEL = ["model.id=openai/stub", "model.api_base=http://127.0.0.1:9/v1"]


def first(*overrides):
    return planned("tasks.path=tasks.jsonl", *MODEL, *overrides).jobs[0].trials[0]


@pytest.mark.parametrize(
    "override",
    [
        "concurrency=3",
        "tasks.limit=1",
        "name=other",
        "model.retries=0",
        "model.price.input=1",
        "executor=ray",
        "tasks.path=b.jsonl",
    ],
)
def test_what_cannot_change_a_trial_keeps_its_identity(override):
    write_tasks("a", "b")
    write_tasks({"prompt": "a", "tags": {"new": 1}}, name="b.jsonl")
    assert (first(override).id, first(override).grading_id) == (first().id, first().grading_id)


def test_what_can_change_a_trial_changes_its_identity():
    write_tasks("a")
    write_tasks("edited", name="b.jsonl")
    changes = ["seed=1", "topology=multi", "framework=langgraph", "model.temperature=0", "model.id=openai/b"]
    changes += ["limits.tokens=9", "system_prompt=x", "tasks.path=b.jsonl", "+model.params.top_p=1"]
    changes += ["model.api_base=http://127.0.0.1:8/v1", "topology=debate"]
    assert len({first().id, *(first(change).id for change in changes)}) == len(changes) + 1


def test_a_solution_is_part_of_the_identity_only_where_it_is_played():
    write_tasks("a")
    real, played = first().id, first("model.id=reference").id
    write_tasks({"prompt": "a", "solution": [{"answer": "42"}]})
    assert first().id == real
    assert first("model.id=reference").id != played


def test_a_changed_rubric_changes_only_the_grading():
    write_tasks("a")
    before = first()
    write_tasks({"prompt": "a", "evaluators": [{"type": "contains", "value": "43"}]})
    assert first().id == before.id
    assert first().grading_id != before.grading_id


def test_the_users_code_and_what_it_imports_are_part_of_the_identity():
    def identity(tool, helper):
        Path("my_tool.py").write_text(f'from my_helper import VALUE\ndef tool() -> int:\n    "Doc."\n    {tool}\n')
        Path("my_helper.py").write_text(helper)
        return first().id

    write_tasks({"prompt": "a", "tools": [{"_target_": "my_tool.tool"}]})
    before = identity("return VALUE", "VALUE = 1")
    assert identity("return VALUE  # a comment", "VALUE = 1") == before
    assert identity("return VALUE + 1", "VALUE = 1") != before
    assert identity("return VALUE", "VALUE = 2") != before
    assert sys.modules["my_tool"].tool() == 2


def test_code_typed_into_a_notebook_has_an_identity():
    def identity(factor):
        code = f"F = {factor}\nclass T:\n  def f(self): return [F * x for x in {{'a', 'b'}}]\n"
        code += "from maseval_hydra.identity import code_of; print(code_of({'_target_': '__main__.T'}))"
        return subprocess.check_output([sys.executable, "-c", code])

    assert identity(2) == identity(2) != identity(3)


def test_trials_are_interleaved_and_can_be_pickled():
    plan = planned(write_tasks("a", "b"), "model=reference", "topology=single,multi")
    order = [(job.params["topology.name"], spec.task.id) for job, spec in plan.interleaved()]
    assert order == [("single", "t0"), ("multi", "t0"), ("single", "t1"), ("multi", "t1")]
    assert pickle.loads(pickle.dumps(plan.jobs[1].trials[0])) == plan.jobs[1].trials[0]


def test_one_jobs_settings_do_not_reach_the_next():
    plan = planned(write_tasks("a"), "model=ollama,reference", "topology=debate,single")
    last = plan.jobs[-1].trials[0].system
    assert (last.model.api_base, set(last.topology)) == (None, {"name", "_target_"})


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("topology=mutli", "unknown topology 'mutli'; did you mean 'multi'"),
        ("topolgy=multi", "unknown key 'topolgy'; did you mean 'topology'"),
        ("limits.model_call=3", "did you mean 'limits.model_calls'"),
        ("+limits.calls=3", "unknown key 'limits.calls'"),
        ("tasks.filter.kind=a", r"with a plus: \+tasks.filter.kind"),
        ("topology.n=3", "the chosen topology has no setting topology.n"),
        ("experiment=nope", "unknown experiment 'nope'; choose from: frameworks, models, topologies"),
        ("seed=abc", "seed: Input should be a valid integer"),
        ("concurrency=0", "concurrency: Input should be greater than 0"),
        ("concurrency=1,2", "holds for the whole sweep"),
        ("system_prompt=Be brief, (please", "quote text"),
        ("topology=[single,multi]", "write A,B without brackets"),
        ("tasks=mine.yaml", "tasks.path=FILE"),
        ("model.id=${oc.env:NOT_SET_ANYWHERE}", "NOT_SET_ANYWHERE"),
        ("seed=range(0,1000000000)", "at most 10,000 jobs"),
        ("framework.requires=[not-installed]", "run: pip install not-installed"),
        ("judge.id=reference", "cannot be judge.id"),
    ],
)
def test_a_mistake_gets_one_line_that_says_what_to_do(override, message):
    with pytest.raises(InputError, match=message) as raised:
        planned(write_tasks("a"), "model=reference", override)
    assert "\n" not in str(raised.value)


def test_the_working_folder_adds_presets_and_experiments():
    Path("conf/model").mkdir(parents=True)
    Path("conf/model/mine.yaml").write_text("id: openai/mine\ntemperature: 0.5\n")
    Path("experiments").mkdir()
    Path("experiments/mine.yaml").write_text(
        "defaults: [{override /model: mine}]\nname: mine\nhydra: {mode: MULTIRUN, sweeper: {params: {seed: '0,1'}}}\n"
    )
    plan = planned(write_tasks("a"), "experiment=mine")
    assert [job.label for job in plan.jobs] == [f"single smolagents openai/mine seed={seed}" for seed in (0, 1)]
    assert len(planned("tasks.path=tasks.jsonl", "experiment=mine", "seed=5").jobs) == 1


def test_a_dotenv_file_is_read(monkeypatch):
    monkeypatch.setattr(os, "environ", dict(os.environ))
    Path(".env").write_text("\ufeffAGENT_MODEL=google_genai:gemini-2.0-flash\r\n")
    plan = planned(write_tasks("a"), "model.id=${oc.env:AGENT_MODEL}")
    assert plan.jobs[0].params["model.id"] == "gemini/gemini-2.0-flash"


@pytest.mark.parametrize("preset", [path.stem for path in (ROOT / "conf" / "model").glob("*.yaml")])
def test_every_preset_has_a_price(preset):
    assert planned(write_tasks("a"), f"model={preset}", "budget_usd=1").jobs


@pytest.mark.parametrize("name", ["tâches.jsonl", "t (1).jsonl", "it's.jsonl", "~/t.jsonl"])
def test_a_path_needs_no_quotes(name, folder, monkeypatch):
    monkeypatch.setenv("HOME", str(folder))
    write_tasks("a", name=name.removeprefix("~/"))
    assert len(planned(f"tasks.path={name}", "model=reference").jobs[0].trials) == 1


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("model: reference", "override /model: reference"),
        ("defaults: [{model: reference}]", "override /model: reference"),
        ("limits: {secnds: 3}", r"did you mean 'limits.seconds'\? \(see experiments/mine.yaml"),
        ("hydra: {sweeper: {params: {topology: [single, multi]}}}", "without brackets"),
    ],
)
def test_a_slip_in_an_experiment(text, message):
    Path("experiments").mkdir()
    Path("experiments/mine.yaml").write_text(text)
    with pytest.raises(InputError, match=message):
        planned("experiment=mine")


def test_a_missing_extra_names_its_install_command():
    with pytest.raises(InputError, match=r'pip install "ag2[<>].*pip install "\.\[ag2\]"'):
        planned(write_tasks("a"), "framework=ag2", "framework.requires=[not-installed]")


def test_code_that_was_imported_and_then_edited_is_imported_anew(monkeypatch, folder):
    monkeypatch.setattr(sys, "dont_write_bytecode", False)
    monkeypatch.syspath_prepend(folder)
    Path("early.py").write_text('def tool() -> int:\n    "Doc."\n    return 1\n')
    assert __import__("early").tool() == 1
    Path("early.py").write_text('def tool() -> int:\n    "Doc."\n    return 22\n')
    planned(write_tasks({"prompt": "a", "tools": [{"_target_": "early.tool"}]}), "model=reference")
    assert sys.modules["early"].tool() == 22


def test_an_experiment_may_choose_from_hydras_groups():
    Path("experiments").mkdir()
    Path("experiments/mine.yaml").write_text(
        "defaults: [{override /hydra/job_logging: none}, {override /model: reference}]"
    )
    assert planned(write_tasks("a"), "experiment=mine").jobs[0].params["model.id"] == "reference"
