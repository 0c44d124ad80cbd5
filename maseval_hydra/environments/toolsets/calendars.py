"""The user's calendar and another person's, each behind an MCP server."""

from dataclasses import dataclass, field
from datetime import date
from itertools import groupby
from operator import itemgetter
from typing import Annotated, Any

from pydantic import Field
from typing_extensions import TypedDict

from maseval_hydra.environments.mcp import OverMcp
from maseval_hydra.errors import ToolError
from maseval_hydra.plugins import build

Clock = Annotated[str, Field(pattern=r"^\d\d:[0-5]\d$")]


class Event(TypedDict):
    date: date
    start: Clock
    end: Clock
    title: str


@dataclass
class Diary:
    """An event is a time when its owner is busy."""

    events: list[Event] = field(default_factory=list)

    def get_events(self, first_day: date, last_day: date) -> str:
        """List the busy times. Days are YYYY-MM-DD."""
        if last_day < first_day:
            raise ToolError("last_day is before first_day.")
        return _agenda([event for event in self.events if first_day <= event["date"] <= last_day]) or "No events."

    def check_availability(self, day: date, start: Clock, end: Clock) -> str:
        """Say whether a time is free. Times are HH:MM."""
        return _agenda(self._clashes(day, start, end)) or "Free."

    def add_event(self, day: date, start: Clock, end: Clock, title: str) -> str:
        """Book a free time."""
        if clashes := self._clashes(day, start, end):
            raise ToolError(f"Not booked. {_agenda(clashes)}")
        self.events.append({"date": day, "start": start, "end": end, "title": title})
        return "Booked."

    def _clashes(self, day: date, start: str, end: str) -> list[Event]:
        if not start < end <= "24:00":
            raise ToolError("end must be after start, and 24:00 at the latest.")
        return [
            event for event in self.events if event["date"] == day and event["start"] < end and start < event["end"]
        ]


class MyCalendar(OverMcp):
    def __init__(self, **state: Any) -> None:
        super().__init__(build(Diary, state), "my_calendar_mcp")


class OtherCalendar(OverMcp):
    def __init__(self, **state: Any) -> None:
        super().__init__(build(Diary, state), "other_calendar_mcp")


def _agenda(events: list[Event]) -> str:
    days = groupby(sorted(events, key=itemgetter("date", "start")), itemgetter("date"))
    return "\n".join(
        f"{day:%a} {day} busy: " + ", ".join("{start}-{end} {title}".format(**event) for event in events)
        for day, events in days
    )
