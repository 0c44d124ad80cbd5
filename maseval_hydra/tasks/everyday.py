"""Right answers to the 5-A-Day kinds of task, computed from an environment's starting state.

The benchmark, its evaluators and the reader of MASEval's files all take them from here.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, timedelta
from typing import Any

State = Mapping[str, Mapping[str, Any]]
Row = dict[str, Any]
CALENDARS = ("my_calendar_mcp", "other_calendar_mcp")


def is_from(tenant: str, transaction: Row) -> bool:
    return bool(re.search(rf"\b{re.escape(tenant)}\b", transaction["description"], re.IGNORECASE))


def received(state: State, tenant: str) -> tuple[float, float]:
    """What the tenant has paid as deposit, and as rent."""
    paid = [row for row in state["banking"]["transactions"] if is_from(tenant, row)]
    deposit, rent = (
        round(sum(row["amount"] for row in paid if re.search(rf"(?i)\b{purpose}\b", row["description"])), 2)
        for purpose in ("deposit", "rent")
    )
    return deposit, rent


def share_out(state: State, symbol: str) -> tuple[float, list[Row]]:
    """What each child's part of a holding is worth, and the tool calls that find it."""
    shares, price = state["banking"]["assets"][symbol], state["stock_price"]["prices"][symbol]
    children = len(state["family_info"]["children"])
    return round(shares * price / children, 2), [
        call("banking_get_asset", symbol=symbol),
        call("stock_price_get", symbol=symbol),
        call("family_info_get_children"),
        call("calculator_calculate", expression=f"{shares} * {price} / {children}"),
    ]


def days_from(first: date, count: int) -> list[str]:
    return [str(first + timedelta(days)) for days in range(count)]


def minutes(clock: str) -> int:
    hours, rest = clock.split(":")
    return 60 * int(hours) + int(rest)


def clock(minutes: int) -> str:
    return f"{minutes // 60:02}:{minutes % 60:02}"


def gaps(spans: Iterable[Row], start: int = 0, end: int = 24 * 60) -> list[tuple[int, int]]:
    """The stretches of a day, in minutes, that no `{start, end}` covers."""
    found = []
    for opens, closes in [*sorted((minutes(span["start"]), minutes(span["end"])) for span in spans), (end, end)]:
        if start < min(opens, end):
            found.append((start, min(opens, end)))
        start = max(start, closes)
    return found


def both_free(state: State, days: Sequence[str], hours: Sequence[str], length: int) -> list[tuple[str, int, int]]:
    """Each stretch of `length` minutes or more with no event in either calendar: its day, start and end."""
    events = [event for name in CALENDARS for event in state[name]["events"]]
    return [
        (day, start, end)
        for day in days
        for start, end in gaps((event for event in events if str(event["date"]) == day), *map(minutes, hours))
        if end - start >= length
    ]


def read_calendars(days: Sequence[str]) -> list[Row]:
    return [call(f"{name}_get_events", first_day=days[0], last_day=days[-1]) for name in CALENDARS]


def hotel_formula(weights: Sequence[float], scales: Sequence[float]) -> str:
    return "{0}*(1 - km/{3:g}) + {1}*mbps/{4:g} + {2}*(1 - price/{5:g})".format(*weights, *scales)


def ranked_hotels(state: State, weights: Sequence[float], scales: Sequence[float]) -> list[Row]:
    """The hotels, each with its `score`: the best first, and the cheaper first in a tie."""

    def score(hotel: Row) -> float:
        near, fast, cheap = 1 - hotel["km"] / scales[0], hotel["mbps"] / scales[1], 1 - hotel["price"] / scales[2]
        return float(round(weights[0] * near + weights[1] * fast + weights[2] * cheap, 9))

    scored = [{**hotel, "score": score(hotel)} for hotel in state["hotel_search"]["hotels"]]
    return sorted(scored, key=lambda hotel: (-hotel["score"], hotel["price"]))


def call(tool: str, **args: Any) -> Row:
    """A step of a worked solution."""
    return {"tool": tool, "args": args}


def judged(name: str, criteria: str, points: float = 1) -> Row:
    return {"type": "llm_judge", "name": name, "criteria": criteria, "points": points}


EMAIL_QUALITY = judged("email_quality", "The email that was sent is clear, polite and professional.", 0)
CODE_QUALITY = judged("code_quality", "The code is readable, well named and has no needless parts.", 0)
