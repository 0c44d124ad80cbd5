import pytest

from tests.frameworks.contract import DEEPAGENTS, add, in_turn, said

pytestmark = DEEPAGENTS.marks
ANSWER = {"say": "42"}


def test_its_files_stay_in_memory_and_in_their_trial(run, provider, folder):
    (folder / "real.txt").write_text("PRIVATE")
    write = {"call": "write_file", "args": {"file_path": f"{folder}/note.txt", "content": "remember me"}}
    read, real = ({"call": "read_file", "args": {"file_path": f"{folder}/{n}.txt"}} for n in ("note", "real"))
    run("deepagents", write, real, read, ANSWER)
    assert "remember me" in provider.requests[-1]["messages"][-1]["content"]
    assert "PRIVATE" not in said(provider.requests[-1])
    assert not (folder / "note.txt").exists()
    run("deepagents", read, ANSWER)
    assert "remember me" not in said(provider.requests[-1])


@pytest.mark.parametrize(("calls", "status"), [(5, "ok"), (3, "limit")])
def test_its_sub_agent_is_metered_and_uses_our_wrapper(run, provider, calls, status):
    errand = {"call": "task", "args": {"description": "An errand.", "subagent_type": "general-purpose"}}
    lead, helper = in_turn("deepagents", errand, ANSWER), in_turn("deepagents", add(42), {"call": "nope"}, ANSWER)
    provider.models["deep"] = lambda request: (lead if "Go." in said(request) else helper)(request)
    record = run("deepagents", overrides=["model.id=openai/deep", f"limits.model_calls={calls}"])
    assert (record.status, record.state) == (status, {"tally": {"total": 42}})
    assert record.usage.model_calls == provider.ledger["requests"] == calls
    assert [span.name for span in record.spans if span.kind == "tool"] == ["tally_add", "nope"]


@pytest.mark.parametrize("agent", ["task", "execute", "ls"])
def test_a_delegate_may_have_the_name_of_one_of_its_tools(run, provider, agent):
    team = f"topology.agents=[{{name:boss,delegates:[{agent}]}},{{name:{agent}}}]"
    provider.models["other"] = lambda request: ANSWER
    overrides = ["topology=desk", team, f"+roles.{agent}.id=openai/other"]
    record = run("deepagents", {"call": agent, "args": {"task": "Help."}}, ANSWER, overrides=overrides)
    [offered] = [tool["function"] for tool in provider.requests[0]["tools"] if tool["function"]["name"] == agent]
    assert offered["description"].startswith(f"Give a task to the agent {agent}")
    assert record.agents[agent].model_calls == 1
