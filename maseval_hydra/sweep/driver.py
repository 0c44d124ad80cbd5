"""The driver: it keeps the pool of trials full, and alone writes what comes back to the journal."""

import gc
import signal
import threading
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue

from maseval_hydra.models.governor import Governor
from maseval_hydra.records import Usage
from maseval_hydra.sweep.callbacks import Callbacks
from maseval_hydra.sweep.executors import Executor, Needs, Result, Threads
from maseval_hydra.sweep.plan import Plan
from maseval_hydra.sweep.progress import Display
from maseval_hydra.sweep.ray.cluster import connect
from maseval_hydra.sweep.resume import Item, assess
from maseval_hydra.sweep.wallet import Wallet
from maseval_hydra.terminal import tell
from maseval_hydra.tracking.journal import Journal

TICK = 0.05


class Driver:
    def __init__(self, sweep_id: str, plan: Plan, items: Sequence[Item], callbacks: Callbacks) -> None:
        """Gets everything ready, and raises InputError for what cannot be. Nothing is spent before `run`."""
        self.plan, self.sweep_id, self.callbacks = plan, sweep_id, callbacks
        self.waiting = deque(items)
        self.running: dict[int, Item] = {}
        self.twins: dict[str, list[Item]] = {}
        """For each trial under way, other jobs' items for the same trial: they wait, and use its record."""
        self.results: SimpleQueue[Result | BaseException] = SimpleQueue()
        self.wallet = Wallet(plan.settings.budget_usd, 0)
        self.governor = Governor(self.wallet)
        self.display = Display(len(items), self.wallet)
        self.interrupted = False
        self.executor = self._executor()
        acting = [item.spec for item in items if not item.usable]
        self.executor.prepare(Needs.of(acting, [item.spec for item in items], plan.classes), tell)

    def _executor(self) -> Executor:
        if self.plan.settings.executor.name == "ray":
            connect(self.plan.settings.executor.address)
            from maseval_hydra.sweep.ray.executor import Ray

            return Ray(self.plan.settings, self.governor, self.results.put)
        return Threads(self.governor, self.results.put)

    def run(self, journal: Journal) -> None:
        """Raises KeyboardInterrupt after Ctrl-C, once all that had finished is in the journal."""
        self.wallet.agree(journal.spent(self.sweep_id))
        gc.freeze()  # The libraries and the plan are here to stay, and scanning them would stall every trial.
        try:
            with self.display.shown(), self._interruptible():
                self._fill(journal)
                while self.running and not self.interrupted:
                    self._step(journal)
                self._step(journal, wait=0)
        finally:
            self.governor.halted = "cancelled", "the sweep has stopped"
            gc.unfreeze()
        if self.interrupted:
            raise KeyboardInterrupt

    def _step(self, journal: Journal, wait: float = TICK) -> None:
        arrived: list[Result | BaseException] = []
        with suppress(Empty):
            arrived.append(self.results.get(timeout=wait))
            while True:
                arrived.append(self.results.get_nowait())
        results = [
            (self.running.pop(r.key) if r.final else self.running[r.key], r) for r in arrived if isinstance(r, Result)
        ]
        failed = any(r.final and r.record and r.record.status.endswith("_error") for _, r in results)
        if failed and self.plan.settings.fail_fast:
            self.governor.halted = "cancelled", "fail_fast"
        self._write(journal, results)
        for item, result in results:
            if result.final:
                twins = self.twins.pop(item.spec.id)
                self.waiting.extendleft(assess(twin.job, twin.spec, journal.attempts(twin.spec.id)) for twin in twins)
                if result.record:
                    self.display.add(item.job.label, result.record)
                    self.callbacks.call("on_trial_end", item.spec, result.record)
        for error in arrived:
            if isinstance(error, BaseException):
                raise error
        self._fill(journal)
        self.display.refresh()

    def _write(self, journal: Journal, results: list[tuple[Item, Result]]) -> None:
        if (charges := self.wallet.take()) or results:
            with journal.transaction():
                if charges:
                    journal.charge(self.sweep_id, charges)
                for item, result in results:
                    if result.record:
                        seq = journal.append(result.record)
                        journal.link(self.sweep_id, item.spec.id, item.job.id, seq, due=not result.final)
                        # Calls made before their model had a price were charged nothing.
                        if item.usable and self.plan.only_grade is None:
                            cost = Usage.total(span.usage for span in result.record.spans if span.usage).cost_usd
                            journal.charge(
                                self.sweep_id, {item.spec.id: max(0, (cost or 0) - journal.charged(item.spec.id))}
                            )
        if self.wallet.budget:
            self.wallet.agree(journal.spent(self.sweep_id))

    def _fill(self, journal: Journal) -> None:
        width = 1 if self.plan.one_at_a_time else self.plan.settings.concurrency
        while self.waiting and len(self.running) < width and not self.governor.halted and not self.interrupted:
            item = self.waiting.popleft()
            spec, stored = item.spec, item.latest if item.usable else None
            if spec.id in self.twins:
                self.twins[spec.id].append(item)
            elif item.reused and stored:
                journal.link(self.sweep_id, spec.id, item.job.id, stored)
                self.display.add(item.job.label, journal.record(stored))
            elif not self.wallet.exhausted() or (stored and not spec.judge):
                self.twins[spec.id], self.running[id(item)] = [], item
                self.callbacks.call("on_trial_start", spec)
                self.executor.submit(id(item), spec, journal.record(stored) if stored else None)

    @contextmanager
    def _interruptible(self) -> Iterator[None]:
        """The first Ctrl-C only sets a flag, so that it cannot fall between a trial's end and its record."""

        def interrupt(*_: object) -> None:
            if self.interrupted:
                raise KeyboardInterrupt
            self.interrupted = True

        numbers = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
        before = {number: signal.signal(number, interrupt) for number in numbers}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
