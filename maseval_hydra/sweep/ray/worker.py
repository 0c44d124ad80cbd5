"""A long-lived Ray actor that runs many trials at once, and asks the driver's governor before every model call."""

import asyncio
import itertools
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any

from maseval_hydra import runtime, secrets
from maseval_hydra.models.governor import Outcome, Refusal
from maseval_hydra.sweep.executors import Needs, Threads
from maseval_hydra.sweep.ray.luggage import Luggage

Letter = tuple[Any, ...]
"""A method's name, then its arguments."""


class RemoteGovernor:
    def __init__(self, outbox: SimpleQueue[Letter]) -> None:
        self.outbox, self.tickets = outbox, itertools.count()
        self.waiting: dict[int, tuple[asyncio.Future[Refusal | None], str, bool]] = {}

    async def admit(self, service: str, ceiling: int | None, retry: bool) -> Refusal | None:
        ticket, answer = next(self.tickets), asyncio.get_running_loop().create_future()
        self.waiting[ticket] = answer, service, retry
        self.outbox.put(("admit", ticket, service, ceiling, retry))
        refusal: Refusal | None = await answer
        return refusal

    async def settle(self, service: str, retry: bool, trial_id: str, outcome: Outcome) -> None:
        self.outbox.put(("settle", service, retry, trial_id, outcome))

    async def answer(self, ticket: int, refusal: Refusal | None) -> None:
        answer, service, retry = self.waiting.pop(ticket)
        if not answer.cancelled():
            answer.set_result(refusal)
        elif not refusal:
            await self.settle(service, retry, "", Outcome())


class Worker:
    def __init__(self) -> None:
        self.outbox: SimpleQueue[Letter] = SimpleQueue()
        self.governor = RemoteGovernor(self.outbox)
        self.threads = Threads(self.governor, lambda result: self.outbox.put(("deliver", result)))

    def unpack(self, luggage: Luggage) -> None:
        runtime.at_sweep_end(luggage.unpack().cleanup)
        secrets.remember_environment()

    def prepare(self, needs: Needs) -> None:
        """A call of its own, as the classes in `needs` can be unpickled only once the user's files are here."""
        self.threads.prepare(needs, lambda text: None)

    def post(self, letters: list[Letter]) -> None:
        for name, *arguments in letters:
            if name == "submit":
                self.threads.submit(*arguments)
            else:
                runtime.submit(self.governor.answer(*arguments))

    def collect(self) -> list[Letter]:
        """All that there is to tell the driver, in order, after waiting a little for something."""
        letters = []
        with suppress(Empty):
            letters.append(self.outbox.get(timeout=1))
            while True:
                letters.append(self.outbox.get_nowait())
        return letters

    def close(self) -> None:
        runtime.close_all()
