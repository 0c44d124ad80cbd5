"""What all trials of a sweep share: the budget, and how hard each provider may be pressed."""

import asyncio
import math
from collections import deque
from dataclasses import dataclass, field
from typing import Protocol

from maseval_hydra.records import Usage

BUDGET = "budget"
Refusal = tuple[str, str]
"""The status that ends the trial, and the reason."""


class Wallet(Protocol):
    def exhausted(self) -> bool: ...

    def charge(self, trial_id: str, tokens: int, usd: float | None) -> None: ...


@dataclass(frozen=True)
class Outcome:
    """How one request ended."""

    usage: Usage | None = None
    throttled: bool = False
    fatal: str | None = None
    """A cause that no later call can escape, such as a wrong key."""
    fatal_if_new: str | None = None
    """The same, unless the model has answered before: an address that refuses connections, or an unknown name."""


class Gate(Protocol):
    """The governor as the gateway sees it. On a Ray worker, it passes each call on to the driver's."""

    async def admit(self, service: str, ceiling: int | None, retry: bool) -> Refusal | None: ...

    async def settle(self, service: str, retry: bool, trial_id: str, outcome: Outcome) -> None: ...


@dataclass
class Lane:
    """One model's queue. A 429 narrows it to the calls that the provider took; success widens it slowly."""

    ceiling: float
    width: float = math.inf
    in_flight: int = 0
    retrying: int = 0
    answered: bool = False
    down: str | None = None
    queues: tuple[deque[asyncio.Future[None]], ...] = field(default_factory=lambda: (deque(), deque()))

    def advance(self) -> None:
        """Let calls in, retries first. The last place may be one too many, so it stays empty while a retry is out."""
        for retry in (True, False):
            queue = self.queues[retry]
            while queue:
                room = min(self.ceiling, max(1, self.width - (retry or self.retrying > 0)))
                if not queue[0].cancelled() and self.in_flight + 1 > room:
                    return
                if not (turn := queue.popleft()).cancelled():
                    self.in_flight += 1
                    self.retrying += retry
                    turn.set_result(None)

    def leave(self, retry: bool, outcome: Outcome) -> None:
        self.in_flight -= 1
        self.retrying -= retry
        if outcome.throttled:
            self.width = min(self.width, self.in_flight + 1)
            self.width = max(1, math.floor(self.width) - 1)
        elif outcome.usage:
            self.answered = True
            if any(self.queues):
                self.width += 1 / (2 * self.width)
        self.down = self.down or outcome.fatal or (None if self.answered else outcome.fatal_if_new)
        self.advance()


class Governor:
    """Lives on one event loop. Arguments and results are plain data, so that workers elsewhere can share one."""

    def __init__(self, wallet: Wallet) -> None:
        self.wallet = wallet
        self.lanes: dict[str, Lane] = {}
        self.halted: Refusal | None = None

    async def admit(self, service: str, ceiling: int | None, retry: bool) -> Refusal | None:
        """Wait for a turn to send one request. Unless it is refused, `settle` must follow."""
        lane = self.lanes.get(service) or self.lanes.setdefault(service, Lane(ceiling or math.inf))
        turn = asyncio.get_running_loop().create_future()
        lane.queues[retry].append(turn)
        lane.advance()
        try:
            await turn
        except asyncio.CancelledError:
            if not turn.cancelled():
                lane.leave(retry, Outcome())
            raise
        refusal = self.halted or (("provider_error", lane.down) if lane.down else None)
        if not refusal and self.wallet.exhausted():
            refusal = BUDGET, "the sweep's budget_usd is spent"
        if refusal:
            lane.leave(retry, Outcome())
        return refusal

    async def settle(self, service: str, retry: bool, trial_id: str, outcome: Outcome) -> None:
        if outcome.usage:
            self.wallet.charge(trial_id, outcome.usage.tokens, outcome.usage.cost_usd)
        self.lanes[service].leave(retry, outcome)
