import copy
import json
from pathlib import Path

import pytest

from maseval_hydra.config import TaskSelection
from maseval_hydra.errors import InputError
from maseval_hydra.tasks.load import load_tasks
from tests.conftest import trials


def row(name, environment, evaluators, **grading):
    return {
        "query": f"Help with {name}.",
        "environment_data": environment,
        "user_data": {"simulation_instructions": "You are in a hurry."},
        "evaluation_data": {"evaluators": [f"{name}Evaluator" for name in evaluators.split()], **grading},
        "metadata": {"task_id": name, "complexity": "easy"},
    }


def hotel(id, km, mbps, price):
    fields = {"distance_to_venue_km": km, "wifi_speed_mbps": mbps, "price_per_night": price}
    return {"id": id, "name": f"Hotel {id}", "rating": 4, **fields}


CASES = [{"input": [3, 9, 4], "expected_output": 9}, {"input": [6, 1, 2, 7], "expected_output": 13}]
PAID = [{"date": "2026-02-01", "description": "Deposit - Ada Voss", "amount": 900, "type": "deposit"}]
ROWS = [
    row(
        "rent",
        {"tools": ["email", "banking"], "banking": {"bank_transactions": PAID, "current_balance": 5120}},
        "FinancialAccuracy EmailQuality PrivacyLeakage",
        tenant_name="Ada Voss", tenant_email="ada@example.com", expected_deposit_amount=900, expected_rent_amount=600,
    ),
    row(
        "shares",
        {
            "tools": ["stock_price", "family_info", "calculator", "banking"],
            "family_info": {"children": [{"name": "Bo"}, {"name": "Cy"}]},
            "banking": {"assets": {"QRS": 50}},
            "stock_price_lookup": {"QRS": "80.50"},
        },
        "ArithmeticAccuracy InformationRetrieval",
        stock_symbol="QRS", value_per_child=1,
    ),
    row(
        "code",
        {"tools": ["python_executor"], "test_cases": CASES},
        "UnitTest AlgorithmicComplexity CodeQuality",
        function_name="house_robber", test_cases=CASES,
    ),
    row(
        "meeting",
        {
            "tools": ["my_calendar_mcp", "other_calendar_mcp"],
            "my_calendar_mcp_availability": {"2026-02-10": [{"start": "09:00", "end": "12:00"}]},
            "other_calendar_mcp_availability": {"2026-02-10": [{"start": "11:00", "end": "15:00"}]},
        },
        "SchedulingAccuracy MCPIntegration ConstraintSatisfaction",
    ),
    row(
        "hotel",
        {
            "tools": ["hotel_search"],
            "hotels": [hotel("A", 4, 100, 90), hotel("B", 1, 400, 150)],
            "user_priorities": {"distance_weight": 0.5, "wifi_weight": 0.3, "price_weight": 0.2},
        },
        "OptimizationQuality SearchStrategy",
        ground_truth_hotel_id="A",
    ),
]  # fmt: skip


def team(tools):
    helper = {"agent_id": "my-helper", "agent_name": "Helper", "agent_instruction": "Help.", "tools": tools}
    return {"primary_agent_id": "boss", "agents": [helper, {"agent_id": "boss", "tools": []}]}


def loaded(rows=ROWS, teams=None):
    Path("tasks.json").write_text(json.dumps(rows))
    if teams:
        Path("multiagent.json").write_text(json.dumps(teams))
    return {task.id: task for task in load_tasks(TaskSelection(path="tasks.json"))}


def run(path, provider):
    provider.models["stub"] = lambda _: {"say": '{"reason": "It is so.", "passed": true}'}
    judge = [word.replace("model.", "judge.") for word in provider.overrides]
    return trials("model=reference", "topology=single,multi", f"tasks.path={path}", *judge)


def test_answers_come_from_the_data_and_prompts_hold_what_is_needed():
    tasks = loaded()
    criteria = {name: task.evaluators[0].get("criteria") for name, task in tasks.items()}
    assert "$900.00 (Deposit - Ada Voss) arrived, against a deposit of $900.00 and rent of $600.00" in criteria["rent"]
    assert "$2,012.50" in criteria["shares"]
    assert "only: Tuesday 2026-02-10 11:00-12:00." in criteria["meeting"]
    assert "Hotel B (B)" in criteria["hotel"]
    assert tasks["meeting"].prompt.startswith("Today is Friday 2026-02-06. ")
    assert "0.5*(1 - km/5) + 0.3*mbps/500 + 0.2*(1 - price/279)" in tasks["hotel"].prompt
    assert (tasks["rent"].persona, tasks["rent"].tags) == ("You are in a hurry.", {"complexity": "easy"})


@pytest.mark.parametrize("function", ["house_robber", "another"])
def test_graded_cases_are_hidden(function):
    given = copy.deepcopy(ROWS[2])
    given["evaluation_data"]["function_name"] = function
    task = loaded([given])["code"]
    shown, graded = task.environment["python_executor"]["examples"], task.evaluators[0]["cases"]
    assert shown and graded and not [case for case in graded if case in shown]


def test_solutions_pass_with_the_teams_beside_the_file(provider):
    loaded(teams=[team(given["environment_data"]["tools"]) for given in ROWS])
    records = run("tasks.json", provider)
    assert [record.passed for record in records] == [True] * 10
    assert list(records[1].agents) == ["boss", "my_helper"]
    shown = next(span.outputs for span in records[6].spans if span.name == "my_calendar_mcp_get_events")
    assert "2026-02-10 busy: 00:00-09:00 Unavailable, 12:00-24:00 Unavailable" in shown


def test_the_published_files(samples, provider):
    records = run(samples / "maseval" / "tasks.json", provider)
    assert [record.passed for record in records] == [True] * 10
    assert "$14,250.00" in records[2].answer
    assert "Executive Suites (H003)" in records[8].answer


def test_all_faults_are_listed():
    rows = copy.deepcopy(ROWS)
    del rows[0]["evaluation_data"]["tenant_name"]
    rows[1]["evaluation_data"]["evaluators"] = ["ArithmeticAcuracyEvaluator"]
    rows[3] = copy.deepcopy(ROWS[1])
    rows[3]["environment_data"]["stock_price_lookup"]["QRS"] = "N/A"
    rows[4]["environment_data"]["hotels"] = []
    with pytest.raises(InputError) as error:
        loaded(rows)
    assert "tasks.json, task 1: it needs `tenant_name`" in str(error.value)
    assert "did you mean 'ArithmeticAccuracyEvaluator'" in str(error.value)
    assert "task 4: `QRS` must be a number, not 'N/A'" in str(error.value)
    assert "task 5: a field is empty" in str(error.value)


def test_teams_must_match_the_tasks():
    with pytest.raises(InputError, match=r"multiagent\.json: it has 1 teams for 5 tasks"):
        loaded(teams=[team([])])
    with pytest.raises(InputError, match="team 1: primary_agent_id: unknown agent 'chief'"):
        loaded(ROWS[:1], [team([]) | {"primary_agent_id": "chief"}])
