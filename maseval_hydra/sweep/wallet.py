"""The sweep's money."""

import threading
from collections import defaultdict


class Wallet:
    """Calls are charged here at once, and the driver moves the charges to the journal."""

    def __init__(self, budget: float | None, spent: float) -> None:
        self.budget, self.spent, self.tokens, self.unpriced = budget, spent, 0, False
        self._unwritten: defaultdict[str, float] = defaultdict(float)
        self._lock = threading.Lock()

    def exhausted(self) -> bool:
        return self.budget is not None and self.spent >= self.budget * (1 - 1e-9)

    def charge(self, trial_id: str, tokens: int, usd: float | None) -> None:
        with self._lock:
            self.tokens += tokens
            self.unpriced |= usd is None
            if usd:
                self.spent += usd
                self._unwritten[trial_id] += usd

    def take(self) -> dict[str, float]:
        with self._lock:
            taken, self._unwritten = self._unwritten, defaultdict(float)
        return taken

    def agree(self, written: float) -> None:
        """Take in the journal's total, to which other processes of the sweep may have added."""
        with self._lock:
            self.spent = written + sum(self._unwritten.values())
