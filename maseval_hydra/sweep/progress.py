"""What the user sees while a sweep runs: one live line, and each failure as it happens."""

import re
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from maseval_hydra.records import TrialRecord
from maseval_hydra.sweep.wallet import Wallet
from maseval_hydra.terminal import err, tell

LOG_EVERY = 30
CAUSES_SHOWN = 5


class Display:
    def __init__(self, total: int, wallet: Wallet) -> None:
        self.total, self.wallet = total, wallet
        self.done = self.graded = self.passed = 0
        self._told: set[object] = set()
        self._causes: defaultdict[str, set[object]] = defaultdict(set)
        self._logged = time.monotonic()
        columns = (
            BarColumn(16),
            MofNCompleteColumn(),
            TextColumn("{task.description}", markup=False),
            TimeElapsedColumn(),
        )
        live = err.is_terminal and not err.is_jupyter
        self._bar = Progress(*columns, console=err, transient=True, refresh_per_second=4, disable=not live)
        self._task = self._bar.add_task("", total=total)

    @contextmanager
    def shown(self) -> Iterator[None]:
        if self._bar.disable:
            yield
        else:
            with self._bar:
                yield

    def add(self, job: str, record: TrialRecord) -> None:
        self.done += 1
        self.graded += record.graded
        self.passed += bool(record.passed)
        if record.status.endswith("_error") and len(causes := self._causes[job]) < CAUSES_SHOWN:
            causes.add(cause := (job, record.status, re.sub(r"\d{4,}", "", record.error or "")[:80]))
            self._once(cause, f"{job}: {record.status} on task {record.task_id}: {record.error}", "red")
        for setting in record.not_applied:
            self._once(setting, f"Not applied, because the provider does not support it: {setting}.", "yellow")

    def refresh(self) -> None:
        rate = f" ({self.passed / self.graded:.0%})" if self.graded == self.done > 0 else ""
        cost = "cost unknown" if self.wallet.unpriced else f"${self.wallet.spent:,.4f}"
        ungraded = f", {self.done - self.graded} ungraded" if self.graded < self.done else ""
        text = f"{self.passed} passed{rate}{ungraded}, {self.wallet.tokens:,} tokens, {cost}"
        if not self._bar.disable:
            self._bar.update(self._task, completed=self.done, description=text)
        elif time.monotonic() - self._logged > LOG_EVERY:
            self._logged = time.monotonic()
            tell(f"{self.done}/{self.total} trials: {text}")

    def _once(self, key: object, text: str, style: str) -> None:
        if key not in self._told:
            self._told.add(key)
            tell(text, style)
