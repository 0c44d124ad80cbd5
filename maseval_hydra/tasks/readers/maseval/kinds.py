"""Each function completes a task of one kind, and returns our evaluators by MASEval's names."""

import inspect
from datetime import date, timedelta

from maseval_hydra.tasks import everyday
from maseval_hydra.tasks.everyday import Row, call, clock, judged
from maseval_hydra.tasks.readers.maseval.states import as_numbers, days_of_weeks

HOTEL_SCALES = (5, 500, 279)


def _rent(task: Row, given: Row, grading: Row) -> dict[str, Row]:
    tenant, address = grading["tenant_name"], grading["tenant_email"]
    deposit, rent = as_numbers(grading, "expected_deposit_amount", "expected_rent_amount").values()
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
    days = days_of_weeks(given)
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
    weights = list(as_numbers(given["user_priorities"], "distance_weight", "wifi_weight", "price_weight").values())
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
