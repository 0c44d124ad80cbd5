"""The contract of every framework under every topology."""

from collections import Counter

import pytest

from maseval_hydra.environments.environment import Environment
from maseval_hydra.trial.calls import delegation
from tests.conftest import planned, trials, write_tasks
from tests.frameworks.contract import FRAMEWORKS, TALLY, TOPOLOGIES, add, hand_to, in_turn, said

pytestmark = [pytest.mark.parametrize("topology", TOPOLOGIES), pytest.mark.parametrize("name", FRAMEWORKS)]

OWN_TOOLS = {
    "smolagents": {"final_answer"},
    "deepagents": {"ls", "read_file", "write_file", "edit_file", "delete", "glob", "grep", "task"},
}
TEAMS = {}
ANSWER = {"say": "It is 42."}


class Cast:
    """Each agent has a model of its own name and price, so that the provider knows who is asking."""

    def __init__(self, provider, name, topology):
        self.provider, self.name = provider, name
        self.overrides = [f"framework={name}", *TOPOLOGIES[topology], *provider.overrides]
        if topology not in TEAMS:
            TEAMS[topology] = planned(*self.overrides, self.tasks("Go.")).jobs[0].trials[0].team
        self.team = TEAMS[topology]
        self.prices = {agent.name: 1 + i for i, agent in enumerate(self.team.agents)}
        for agent, price in self.prices.items():
            self.overrides.append(f"+roles.{agent}={{id:openai/{agent},price:{{input:{price},output:0}}}}")

    def tasks(self, *prompts):
        return write_tasks(*({"prompt": prompt, "tools": [TALLY]} for prompt in prompts))

    def run(self, work, *overrides, prompts=("Go.",)):
        """Agents with tools play `work`; the others delegate if they can, and answer."""
        for agent in self.team.agents:
            steps = work if agent.tools else [*map(hand_to, agent.delegates), ANSWER]
            self.provider.models[agent.name] = in_turn(self.name, *steps)
        return trials(*self.overrides, self.tasks(*prompts), "concurrency=1", *overrides)

    def assert_metered(self, records):
        spent = [record.usage for record in records]
        ledger = self.provider.ledger
        assert sum(usage.input_tokens for usage in spent) == ledger["input_tokens"]
        assert sum(usage.output_tokens for usage in spent) == ledger["output_tokens"]


@pytest.fixture
def cast(run, provider, name, topology):
    return Cast(provider, name, topology)


def test_same_tools_right_agents_exact_tokens_and_nothing_carried_over(cast, provider, name):
    first, second = records = cast.run([add(42), ANSWER], prompts=["First prompt.", "Second prompt."])
    assert [(r.status, r.answer, r.passed) for r in records] == [("ok", "It is 42.", True)] * 2
    cast.assert_metered(records)

    with Environment([TALLY], {}) as environment:
        for request in provider.requests:
            agent = cast.team[request["model"]]
            tools = [tool for toolset in agent.tools for tool in environment.tools[toolset]]
            tools += [delegation(cast.team[other], print) for other in agent.delegates]
            offered = [t for t in request.get("tools", []) if t["function"]["name"] not in OWN_TOOLS.get(name, ())]
            if name == "smolagents_code":
                assert all(f"def {tool.name}(" in said(request) for tool in tools)
            else:
                assert offered == [tool.schema for tool in tools]
            assert agent.instructions in request["messages"][0]["content"]

    asked = Counter(request["model"] for request in provider.requests)
    for record in records:
        assert {agent: 2 * usage.model_calls for agent, usage in record.agents.items()} == asked
        for agent, usage in record.agents.items():
            assert usage.cost_usd == pytest.approx(usage.input_tokens * cast.prices[agent] / 1e6)
        for span in record.spans:
            parent = None if span.parent is None else record.spans[span.parent]
            if span.kind == "agent":
                assert parent is None or (parent.kind, parent.name) == ("delegation", span.agent)
            else:
                assert (parent.kind, parent.name) == ("agent", span.agent)
            assert span.kind != "model" or span.name == f"openai/{span.agent}"
        results = {span.agent: span.outputs for span in record.spans if span.kind == "tool"}
        assert results == {agent.name: "the tally is 42" for agent in cast.team.agents if agent.tools}
        assert record.state == {"tally": {"total": 42}}

    before, after = provider.requests[: first.usage.model_calls], provider.requests[first.usage.model_calls :]
    assert not any("First prompt" in said(request) for request in after)
    assert sorted(len(r["messages"]) for r in before) == sorted(len(r["messages"]) for r in after)
    assert second.usage == first.usage


def test_a_loop_gets_exactly_the_calls_allowed(cast, provider):
    [record] = cast.run([add(1)], "limits.model_calls=3")
    assert (record.status, record.answer, record.error) == ("limit", None, "reached limits.model_calls=3")
    assert record.usage.model_calls == provider.ledger["requests"] == 3
    cast.assert_metered([record])


def test_a_bug_in_a_tool_is_an_environment_error(cast):
    [record] = cast.run([{"call": "tally_crash"}, ANSWER])
    assert (record.status, record.passed) == ("environment_error", None)
    assert record.error == "tally_crash failed: KeyError: 'missing' (toolsets.py, line 28)"
    cast.assert_metered([record])


def test_a_model_that_hangs_is_timed_out(cast):
    [record] = cast.run([ANSWER | {"sleep": 60}], "limits.seconds=0.3")
    assert (record.status, record.answer, record.error) == ("limit", None, "reached limits.seconds=0.3")


@pytest.mark.slow
def test_the_reference_model_passes_five_a_day(run, name, topology):
    records = trials(f"framework={name}", *TOPOLOGIES[topology], "model=reference", "tasks=five_a_day")
    assert [(record.task_id, record.status, record.error) for record in records if not record.passed] == []
    assert len(records) == 5
