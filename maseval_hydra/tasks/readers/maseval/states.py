"""MASEval's `environment_data` as the starting states of our toolsets."""

from collections.abc import Callable
from datetime import date, timedelta

from maseval_hydra.errors import InputError
from maseval_hydra.numerals import parse_number
from maseval_hydra.tasks import everyday
from maseval_hydra.tasks.everyday import CALENDARS, Row, clock


def as_numbers(row: Row, *keys: str) -> Row:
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
        {"date": row["date"], "description": row["description"] or ""} | as_numbers(row, "amount")
        for row in bank["bank_transactions"]
    ]
    (balance,) = as_numbers(bank, "current_balance").values()
    return {"balance": balance, "transactions": rows, "assets": as_numbers(bank["assets"])}


def _hotel(hotel: Row) -> Row:
    measures = as_numbers(hotel, "distance_to_venue_km", "wifi_speed_mbps", "price_per_night")
    km, mbps, price = measures.values()
    details = {key: value for key, value in hotel.items() if key not in ("id", "name", *measures)}
    return {"id": hotel["id"], "name": hotel["name"], "km": km, "mbps": mbps, "price": price, "details": details}


def days_of_weeks(given: Row) -> list[str]:
    """Every day of the weeks in which someone is free."""
    listed = {date.fromisoformat(day) for name in CALENDARS for day in given.get(f"{name}_availability", {})}
    mondays = sorted({day - timedelta(day.weekday()) for day in listed})
    return [day for monday in mondays for day in everyday.days_from(monday, 7)]


def _calendar(name: str) -> Callable[[Row], Row]:
    """The file lists free times, and a calendar holds the rest."""
    return lambda given: {
        "events": [
            {"date": day, "start": clock(start), "end": clock(end), "title": "Unavailable"}
            for day in days_of_weeks(given)
            for start, end in everyday.gaps(given[f"{name}_availability"].get(day, []))
        ]
    }


STATES: dict[str, Callable[[Row], Row]] = {
    "email": lambda given: {"inbox": given.get("email_inbox", [])},
    "banking": _banking,
    "stock_price": lambda given: {"prices": as_numbers(given["stock_price_lookup"])},
    "family_info": lambda given: {"children": given["family_info"]["children"]},
    "hotel_search": lambda given: {"hotels": list(map(_hotel, given["hotels"]))},
    **{name: _calendar(name) for name in CALENDARS},
}
