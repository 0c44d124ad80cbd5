"""The user's family."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class FamilyInfo:
    children: list[dict[str, Any]] = field(default_factory=list)

    def get_children(self) -> list[dict[str, Any]]:
        """List the user's children."""
        return self.children
