"""An office's email and calendar apps, on a fixed date."""

import re
from dataclasses import dataclass, field
from datetime import date, datetime
from itertools import count
from typing import Annotated, Any, ClassVar, Literal, TypeVar

from pydantic import BeforeValidator

from maseval_hydra.config import Schema
from maseval_hydra.errors import ToolError

NOW = datetime(2026, 3, 10, 8, 30)


def _moment(value: Any) -> str:
    """Everything is in the office's own time, so a zone is dropped."""
    try:
        return f"{datetime.fromisoformat(str(value)):%Y-%m-%d %H:%M}"
    except ValueError:
        raise ValueError("write a time as YYYY-MM-DD HH:MM") from None


def _addresses(value: Any) -> Any:
    """Also takes one text with commas, and `Name <address>`."""
    given = re.split(r"[,;]", value) if isinstance(value, str) else value
    if not isinstance(given, list):
        return given
    found = [str(one).rpartition("<")[2].strip("> ").lower() for one in given if str(one).strip()]
    if wrong := [one for one in found if not re.fullmatch(r"[^@\s]+@[^@\s]+", one)]:
        raise ValueError(f"{wrong[0]!r} is not an email address")
    return list(dict.fromkeys(found))


Moment = Annotated[str, BeforeValidator(_moment)]
Addresses = Annotated[list[str], BeforeValidator(_addresses)]
Folder = Literal["inbox", "sent"]


class Message(Schema):
    id: str
    folder: Folder = "inbox"
    date: Moment
    sender: str
    to: Addresses = []  # noqa: RUF012
    subject: str
    body: str


class Event(Schema):
    id: str
    title: str
    start: Moment
    end: Moment
    location: str = ""
    attendees: Addresses = []  # noqa: RUF012


# In the apps' bodies, `list` is a method.
Messages = list[Message]
Events = list[Event]
Rows = list[dict[str, Any]]
Item = TypeVar("Item", Message, Event)


@dataclass
class Mail:
    name: ClassVar[str] = "email"
    address: str = "me@office.example"
    messages: Messages = field(default_factory=list)

    def list(self, folder: Folder = "inbox") -> Rows:
        """List a folder's emails, newest first, without their bodies."""
        return _headers([message for message in self.messages if message.folder == folder])

    def get(self, id: str) -> Message:
        """Read one email in full."""
        return _find(self.messages, id)

    def search(self, query: str) -> Rows:
        """Find emails in all folders, newest first, without their bodies.

        Args:
            query: Plain words. Each must occur in the sender, the recipients, the subject or the body.
        """
        words = query.casefold().replace('"', " ").split()
        texts = [(m, " ".join([m.sender, *m.to, m.subject, m.body]).casefold()) for m in self.messages]
        return _headers([message for message, text in texts if all(word in text for word in words)])

    def send(self, to: Addresses, subject: str, body: str) -> Message:
        """Send an email.

        Args:
            to: The recipients' email addresses.
        """
        if not to:
            raise ToolError("An email needs a recipient.")
        id = _new_id(self.messages)
        sent = Message(id=id, folder="sent", date=str(NOW), sender=self.address, to=to, subject=subject, body=body)
        self.messages.append(sent)
        return sent

    def delete(self, id: str) -> str:
        """Delete an email for good."""
        self.messages.remove(_find(self.messages, id))
        return f"Deleted {id}."


@dataclass
class Calendar:
    name: ClassVar[str] = "calendar"
    events: Events = field(default_factory=list)

    def list(self, first_day: date | None = None, last_day: date | None = None) -> dict[str, Any]:
        """Give today's date, and the events in order of time: all of them, or those on the days given.

        Args:
            first_day: As YYYY-MM-DD.
            last_day: As YYYY-MM-DD; this day is included.
        """
        first, last = str(first_day or date.min), str(last_day or date.max)
        found = [event for event in self.events if event.end[:10] >= first and event.start[:10] <= last]
        return {"today": f"{NOW:%A %Y-%m-%d}", "events": sorted(found, key=lambda event: event.start)}

    def create(
        self, title: str, start: Moment, end: Moment, location: str = "", attendees: Addresses | None = None
    ) -> Event:
        """Add an event.

        Args:
            start: As YYYY-MM-DD HH:MM.
            end: As YYYY-MM-DD HH:MM.
            attendees: The email addresses of the other people in it.
        """
        id = _new_id(self.events)
        event = Event(id=id, title=title, start=start, end=end, location=location, attendees=attendees or [])
        self.events.append(_checked(event))
        return event

    def update(
        self,
        id: str,
        title: str | None = None,
        start: Moment | None = None,
        end: Moment | None = None,
        location: str | None = None,
        attendees: Addresses | None = None,
    ) -> Event:
        """Change an event. What is not given stays as it is.

        Args:
            start: As YYYY-MM-DD HH:MM.
            end: As YYYY-MM-DD HH:MM.
            attendees: The whole new list of email addresses.
        """
        old = _find(self.events, id)
        given = {"title": title, "start": start, "end": end, "location": location, "attendees": attendees}
        new = _checked(old.model_copy(update={key: value for key, value in given.items() if value is not None}))
        self.events[self.events.index(old)] = new
        return new

    def delete(self, id: str) -> str:
        """Delete an event."""
        self.events.remove(_find(self.events, id))
        return f"Deleted {id}."


def _headers(messages: Messages) -> Rows:
    return [message.model_dump(exclude={"body"}) for message in sorted(messages, key=lambda m: m.date, reverse=True)]


def _checked(event: Event) -> Event:
    if event.end <= event.start:
        raise ToolError(f"The end, {event.end}, must be after the start, {event.start}.")
    return event


def _find(items: list[Item], id: str) -> Item:
    for item in items:
        if item.id == id:
            return item
    raise ToolError(f"Nothing has the id {id!r}. The list tool shows the ids.")


def _new_id(items: list[Item]) -> str:
    taken = {item.id for item in items}
    return next(id for number in count(1) if (id := f"new{number}") not in taken)
