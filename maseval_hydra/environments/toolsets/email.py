"""A mailbox. What is sent stays in its state, and goes nowhere."""

from dataclasses import dataclass, field

from maseval_hydra.errors import ToolError


@dataclass
class Email:
    """Each message of `inbox` is `{from, subject, body}`. Its id is its place, from 1."""

    inbox: list[dict[str, str]] = field(default_factory=list)
    sent: list[dict[str, str]] = field(default_factory=list)
    drafts: list[dict[str, str]] = field(default_factory=list)

    def get_inbox(self) -> list[dict[str, str]]:
        """Read all received emails."""
        return [{**message, "id": str(number)} for number, message in enumerate(self.inbox, 1)]

    def get(self, id: int) -> dict[str, str]:
        """Read one email."""
        if not 1 <= id <= len(self.inbox):
            raise ToolError(f"There is no email {id}; the inbox holds {len(self.inbox)}.")
        return self.inbox[id - 1]

    def send(self, to: str, subject: str, body: str) -> str:
        """Send an email to an address."""
        if "@" not in to:
            raise ToolError(f"{to!r} is not an email address.")
        self.sent.append({"to": to, "subject": subject, "body": body})
        return "Sent."

    def draft(self, to: str, subject: str, body: str) -> str:
        """Save an email without sending it."""
        self.drafts.append({"to": to, "subject": subject, "body": body})
        return "Saved, not sent."
