from pathlib import Path

import pytest

from benchmarks.provider import plan
from maseval_hydra.errors import InputError
from maseval_hydra.topologies.voting import vote
from tests.conftest import planned, trials, write_tasks
from tests.trial.test_run import task


def team(text):
    Path("conf/topology").mkdir(parents=True, exist_ok=True)
    Path("conf/topology/mine.yaml").write_text(
        f"name: mine\n_target_: maseval_hydra.topologies.delegating.Written\n{text}"
    )
    return "topology=mine"


@pytest.mark.parametrize(
    ("answers", "winner"),
    [
        (["The answer is 41", "The answer is 42", "42"], "b"),
        (["$1,200.00", "It makes 1300", "1200"], "a"),
        (["", "", "Paris"], "c"),
        (["Rome", "paris.", "Paris"], "b"),
        (["one", "two", "three"], "a"),
        (["I sent the mail to Ann", "I could not find Bob", "I could not find Bob at all"], "b"),
    ],
)
def test_the_vote(answers, winner):
    assert vote(dict(zip("abc", answers, strict=True))) == winner


def test_the_winners_state_and_calls_are_graded(provider):
    order = []

    def play(request):
        if request["seed"] not in order:
            order.append(request["seed"])
        word = "odd" if order.index(request["seed"]) == 0 else "42"
        return {"say": word} if len(request["messages"]) > 2 else {"call": "add", "text": word}

    provider.models["stub"] = play
    (record,) = trials(write_tasks(task("Notes")), *provider.overrides, "topology=independent")
    assert (record.answer, record.state, record.usage.tool_calls) == ("42", {"notes": {"items": ["42"]}}, 3)
    assert [s.inputs for s in record.spans if s.kind == "tool" and s.workspace == record.workspace] == [{"text": "42"}]


def test_debaters_see_one_another_and_an_action_is_done_once(provider):
    tasks = write_tasks(task("Notes", {"call": "add", "text": "x"}))
    (record,) = trials(tasks, *provider.overrides, "topology=debate", "topology.n=2", "topology.rounds=2")
    assert record.state == {"notes": {"items": ["x"]}}
    asked = [span.inputs for span in record.spans if span.kind == "agent" and span.name == "agent_1"]
    assert ["agent_2:\n42" in text for text in asked] == [False, True, True]


def test_a_pipeline_passes_work_on(provider):
    (record,) = trials(write_tasks(plan({"say": "42"})), *provider.overrides, "topology=pipeline")
    stages = [span for span in record.spans if span.kind == "agent"]
    assert [span.name for span in stages] == ["planner", "worker", "checker"]
    assert "The planner wrote:\n42\n\nThe worker wrote:\n42" in stages[-1].inputs


def test_consulting_stops_at_the_depth(provider):
    def play(request):
        others = [t["function"]["name"] for t in request["tools"] if "specialist" in t["function"]["name"]]
        return {"call": others[0], "text": "go"} if others and len(request["messages"]) == 2 else {"say": "42"}

    provider.models["stub"] = play
    tasks = write_tasks({"prompt": "Go", "tools": ["calculator", "files"]})
    records = trials(tasks, *provider.overrides, "topology=hybrid", "topology.max_depth=2,3")
    assert [sum(span.kind == "delegation" for span in record.spans) for record in records] == [2, 3]


def test_a_written_team_is_followed_through_a_chain():
    chain = team("agents: [{name: boss, delegates: [lead]}, {name: lead, delegates: [hand]}, {name: hand, tools: all}]")
    solution = [{"tool": "calculator_calculate", "args": {"expression": "6*7"}}, {"answer": "42"}]
    (record,) = trials(write_tasks({"prompt": "Go", "solution": solution}), "model=reference", chain)
    assert [(span.agent, span.outputs) for span in record.spans if span.kind == "tool"] == [("hand", "42")]


@pytest.mark.parametrize(
    ("agents", "message"),
    [
        ("[{name: a, delegates: [b]}, {name: b, delegates: [a]}]", "circle .a -> b -> a.*max_depth"),
        ("[{name: a, delegates: [helpr]}, {name: helper}]", "unknown agent 'helpr'; did you mean 'helper'"),
        ("[{name: a, tools: [calculater]}]", "unknown toolset 'calculater'; did you mean 'calculator'"),
        ("[{name: a}, {name: b}]", "nobody delegates to b"),
        ("[{name: a}, {name: a}]", "'a' is taken"),
    ],
)
def test_a_broken_team_is_refused(agents, message):
    with pytest.raises(InputError, match=message):
        planned(write_tasks("Go"), "model=reference", team(f"agents: {agents}"))


def test_a_model_for_each_role(provider):
    tasks = write_tasks(plan({"call": "specialist", "text": plan({"say": "42"})}, {"say": "42"}))
    cheap = "+roles.specialist={id:openai/cheap,price:{input:1,output:1}}"
    (record,) = trials(
        tasks, *provider.overrides, "topology=multi", "model.price.input=10", "model.price.output=10", cheap
    )
    assert [request["model"] for request in provider.requests] == ["stub", "cheap", "stub"]
    costs = {name: usage.cost_usd for name, usage in record.agents.items()}
    assert costs == pytest.approx({"orchestrator": 2200e-6, "calculator_specialist": 110e-6})


def test_a_role_that_nobody_has_is_refused():
    with pytest.raises(InputError, match="unknown role 'specalist'; did you mean 'specialist'"):
        planned(write_tasks("Go"), "model=reference", "topology=single,multi", "+roles.specalist.temperature=0")


def test_a_system_prompt_reaches_every_agent(provider):
    tasks = write_tasks(plan({"call": "specialist", "text": plan({"say": "42"})}, {"say": "42"}))
    trials(tasks, *provider.overrides, "topology=multi", "framework=smolagents,langgraph", "system_prompt=Speak softly")
    assert ["Speak softly" in request["messages"][0]["content"] for request in provider.requests] == [True] * 6
