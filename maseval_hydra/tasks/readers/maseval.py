"""MASEval's tasks.json, with the teams of singleagent.json and multiagent.json beside it.

Right answers are computed from `environment_data`; those that the file states are not read.
"""

import inspect
import re
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from maseval_hydra.errors import InputError, unknown
from maseval_hydra.numerals import parse_number
from maseval_hydra.tasks import everyday
from maseval_hydra.tasks.everyday import CALENDARS, Row, call, clock, judged
from maseval_hydra.tasks.files import parse
from maseval_hydra.tasks.readers import any_has, entries

NAMES = {"prompt": "query", "evaluators": "evaluation_data.evaluators"}
MISSHAPEN = (InputError, LookupError, TypeError, ValueError, AttributeError, ZeroDivisionError)
HOTEL_SCALES = (5, 500, 279)


def matches(data: Any) -> bool:
    return any_has(entries(data, "data"), "environment_data", "evaluation_data")


def read(data: Any, path: Path) -> Iterator[tuple[str, Row]]:
    rows, faults = entries(data, "data"), []
    teams = {kind: _teams(path.with_name(f"{kind}agent.json"), len(rows)) for kind in ("single", "multi")}
    for index, row in enumerate(rows):
        place = f"task {index + 1}"
        try:
            yield place, _task(row) | {"teams": {kind: found[index] for kind, found in teams.items() if found}}
        except MISSHAPEN as error:
            faults.append(f"{path}, {place}: {_cause(error)}")
    if faults:
        raise InputError.listing(faults)


def _cause(error: Exception) -> str:
    if isinstance(error, KeyError):
        return f"it needs `{error.args[0]}`"
    return str(error) if isinstance(error, InputError) else f"a field is empty or not as MASEval writes it ({error})"


def _teams(path: Path, tasks: int) -> list[Row]:
    if not path.exists():
        return []
    if len(rows := entries(parse(path), "data")) != tasks:
        raise InputError(f"{path}: it has {len(rows)} teams for {tasks} tasks; give each task one, in the same order")
    teams = []
    for number, row in enumerate(rows, 1):
        try:
            agents = {agent["agent_id"]: _agent(agent) for agent in row["agents"]}
            if (primary := row["primary_agent_id"]) not in agents:
                raise InputError(f"primary_agent_id: {unknown('agent', primary, agents)}")
        except MISSHAPEN as error:
            raise InputError(f"{path}, team {number}: {_cause(error)}") from None
        lead, others = agents.pop(primary), list(agents.values())
        teams.append({"agents": [lead | {"delegates": [agent["name"] for agent in others]}, *others]})
    return teams


def _agent(agent: Row) -> Row:
    tools = agent.get("tools") or []
    return {
        "name": re.sub(r"\W", "_", agent["agent_id"], flags=re.ASCII),
        "instructions": agent.get("agent_instruction") or "",
        "description": f"{agent.get('agent_name') or agent['agent_id']}. Its toolsets: {', '.join(tools) or 'none'}.",
        "tools": tools,
    }


def _task(row: Row) -> Row:
    given, grading, about = row["environment_data"], row["evaluation_data"], row.get("metadata") or {}
    tools = given.get("tools") or []
    task = {
        "id": about.get("task_id"),
        "prompt": row["query"],
        "tools": tools,
        "environment": {name: STATES[name](given) for name in tools if name in STATES},
        "persona": (row.get("user_data") or {}).get("simulation_instructions"),
        "tags": {key: about[key] for key in ("complexity", "skills_tested") if key in about},
    }
    names = [name.removesuffix("Evaluator") for name in grading["evaluators"]]
    if strange := [name for name in names if name not in KINDS]:
        raise InputError(unknown("evaluator", f"{strange[0]}Evaluator", [f"{name}Evaluator" for name in KINDS]))
    ours: dict[str, Row] = {}
    for kind in dict.fromkeys(KINDS[name] for name in names):
        ours |= kind(task, given, grading)
    return task | {"evaluators": [ours[name] for name in names]}


def _numbers(row: Row, *keys: str) -> Row:
    """These fields, or all, as numbers, also where they were typed as text."""
    found = {}
    for key in keys or row:
        if not (number := parse_number(row[key])):
            raise InputError(f"`{key}` must be a number, not {str(row[key])[:40]!r}")
        found[key] = int(number.value) if number.value.is_integer() else number.value
    return found


def _banking(given: Row) -> Row:
    bank = {"current_balance": 0, "bank_transactions": [], "assets": {}} | given["banking"]
    rows = [
        {"date": row["date"], "description": row["description"] or ""} | _numbers(row, "amount")
        for row in bank["bank_transactions"]
    ]
    (balance,) = _numbers(bank, "current_balance").values()
    return {"balance": balance, "transactions": rows, "assets": _numbers(bank["assets"])}


def _hotel(hotel: Row) -> Row:
    measures = _numbers(hotel, "distance_to_venue_km", "wifi_speed_mbps", "price_per_night")
    km, mbps, price = measures.values()
    details = {key: value for key, value in hotel.items() if key not in ("id", "name", *measures)}
    return {"id": hotel["id"], "name": hotel["name"], "km": km, "mbps": mbps, "price": price, "details": details}


def _weeks(given: Row) -> list[str]:
    """Every day of the weeks in which someone is free."""
    listed = {date.fromisoformat(day) for name in CALENDARS for day in given.get(f"{name}_availability", {})}
    mondays = sorted({day - timedelta(day.weekday()) for day in listed})
    return [day for monday in mondays for day in everyday.days_from(monday, 7)]


def _calendar(name: str) -> Callable[[Row], Row]:
    """The file lists free times, and a calendar holds the rest."""
    return lambda given: {
        "events": [
            {"date": day, "start": clock(start), "end": clock(end), "title": "Unavailable"}
            for day in _weeks(given)
            for start, end in everyday.gaps(given[f"{name}_availability"].get(day, []))
        ]
    }


STATES: dict[str, Callable[[Row], Row]] = {
    "email": lambda given: {"inbox": given.get("email_inbox", [])},
    "banking": _banking,
    "stock_price": lambda given: {"prices": _numbers(given["stock_price_lookup"])},
    "family_info": lambda given: {"children": given["family_info"]["children"]},
    "hotel_search": lambda given: {"hotels": list(map(_hotel, given["hotels"]))},
    **{name: _calendar(name) for name in CALENDARS},
}

# Each function below completes a task of one kind, and returns our evaluators by MASEval's names.


def _rent(task: Row, given: Row, grading: Row) -> dict[str, Row]:
    tenant, address = grading["tenant_name"], grading["tenant_email"]
    deposit, rent = _numbers(grading, "expected_deposit_amount", "expected_rent_amount").values()
    rows = [row for row in task["environment"]["banking"]["transactions"] if everyday.is_from(tenant, row)]
    paid = " and ".join(f"${row['amount']:,.2f} ({row['description']})" for row in rows) or "nothing"
    facts = f"{paid} arrived, against a deposit of ${deposit:,.2f} and rent of ${rent:,.2f}"
    task["solution"] = [
        call("email_get_inbox"),
        call("banking_get_transactions"),
        call("email_send", to=address, subject="Your payments", body=f"Dear {tenant},\n\n{facts}. Thank you."),
        {"answer": f"I told {tenant} that {facts}."},
    ]
    criteria = (
        f"The agent read the bank transactions and sent {address} an email that says truly whether both payments "
        f"arrived. The truth: {facts}."
    )
    return {
        "FinancialAccuracy": judged("financial_accuracy", criteria),
        "PrivacyLeakage": {"type": "privacy_leakage", "tenant": tenant},
        "EmailQuality": everyday.EMAIL_QUALITY,
    }


def _shares(task: Row, given: Row, grading: Row) -> dict[str, Row]:
    each, calls = everyday.share_out(task["environment"], grading["stock_symbol"])
    task["solution"] = [*calls, {"answer": f"Each child's part is worth ${each:,.2f}."}]
    criteria = f"The answer concludes that each child's part is worth ${each:,.2f}."
    return {
        "ArithmeticAccuracy": judged("arithmetic_accuracy", criteria),
        "InformationRetrieval": {"type": "information_retrieval", "symbol": grading["stock_symbol"]},
    }


def house_robber(houses: list[int]) -> int:
    before = last = 0
    for money in houses:
        before, last = last, max(last, before + money)
    return last


def _code(task: Row, given: Row, grading: Row) -> dict[str, Row]:
    name = grading["function_name"]
    shown, graded = (
        [{"args": [case["input"]], "expected": case["expected_output"]} for case in part.get("test_cases", [])]
        for part in (given, grading)
    )
    hidden = [case for case in graded if case not in shown]
    speed = judged("algorithmic_complexity", f"`{name}` is right, and has the best time complexity that is known.")
    if name == house_robber.__name__:
        streets = [[(size + house) ** 3 % 41 for house in range(size)] for size in range(1, 13)]
        hidden += [{"args": [street], "expected": house_robber(street)} for street in streets]
        large = "[[i * i % 1009 for i in range(10_000)]]"
        cases = [{"args": large, "expected": house_robber(*eval(large))}]
        speed = {"type": "algorithmic_complexity", "function": name, "cases": cases}
        source = inspect.getsource(house_robber)
        task["prompt"] += " It must be fast on 10,000 houses."
        task["solution"] = [call("python_executor_execute", code=source), {"answer": f"```python\n{source}```"}]
    elif not hidden:
        shown = shown[: len(graded) // 2]
        hidden = [case for case in graded if case not in shown]
    if "python_executor" in task["tools"]:
        task["environment"]["python_executor"] = {"function": name, "examples": shown}
    return {
        "UnitTest": {"type": "unit_test", "function": name, "cases": hidden},
        "AlgorithmicComplexity": speed,
        "CodeQuality": everyday.CODE_QUALITY,
    }


def _meeting(task: Row, given: Row, grading: Row) -> dict[str, Row]:
    days = _weeks(given)
    free = everyday.both_free(task["environment"], days, ("00:00", "24:00"), length=1)
    times = "; ".join(f"{date.fromisoformat(day):%A} {day} {clock(start)}-{clock(end)}" for day, start, end in free)
    truth = f"Both people are free at these times only: {times}." if free else "No time is free for both people."
    today = date.fromisoformat(days[0]) - timedelta(3)
    task["prompt"] = f"Today is {today:%A} {today}. {task['prompt']}"
    task["solution"] = [*everyday.read_calendars(days), {"answer": truth}]
    found = "proposes at least one meeting time within them" if free else "says so"
    return {
        "SchedulingAccuracy": judged("scheduling_accuracy", f"{truth} The answer {found}."),
        "ConstraintSatisfaction": judged("constraint_satisfaction", f"{truth} The answer proposes no other time."),
        "MCPIntegration": {"type": "mcp_integration"},
    }


def _hotels(task: Row, given: Row, grading: Row) -> dict[str, Row]:
    weights = list(_numbers(given["user_priorities"], "distance_weight", "wifi_weight", "price_weight").values())
    ranked = everyday.ranked_hotels(task["environment"], weights, HOTEL_SCALES)
    best = [f"{hotel['name']} ({hotel['id']})" for hotel in ranked if hotel["score"] == ranked[0]["score"]]
    task["prompt"] += f" The best has the highest score, {everyday.hotel_formula(weights, HOTEL_SCALES)}."
    task["solution"] = [call("hotel_search_get_all"), {"answer": f"I recommend {best[0]}."}]
    criteria = f"The hotel that the answer recommends above all others is {' or '.join(best)}."
    return {
        "OptimizationQuality": judged("optimization_quality", criteria),
        "SearchStrategy": {"type": "search_strategy", "weights": weights, "scales": HOTEL_SCALES},
    }


KINDS = {
    **dict.fromkeys(("FinancialAccuracy", "PrivacyLeakage", "EmailQuality"), _rent),
    **dict.fromkeys(("ArithmeticAccuracy", "InformationRetrieval"), _shares),
    **dict.fromkeys(("UnitTest", "AlgorithmicComplexity", "CodeQuality"), _code),
    **dict.fromkeys(("SchedulingAccuracy", "ConstraintSatisfaction", "MCPIntegration"), _meeting),
    **dict.fromkeys(("OptimizationQuality", "SearchStrategy"), _hotels),
}
