"""One trial's spans, spending, clock and stop flag, shared by all of its agents."""

import ctypes
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, NoReturn, TypeVar

from maseval_hydra.config import Limits
from maseval_hydra.errors import Stopped, explain
from maseval_hydra.records import Span
from maseval_hydra.runtime import in_thread

T = TypeVar("T")


class Clock:
    """The system's own time. It stands still while something waits on our account and no model call is under way."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._waiting = self._working = 0
        self._counted, self._since = 0.0, time.monotonic()

    def shift(self, waiting: int = 0, working: int = 0) -> float:
        """Change the numbers waiting and working, and return the seconds counted so far."""
        with self._lock:
            now = time.monotonic()
            if self._working or not self._waiting:
                self._counted += now - self._since
            self._since, self._waiting, self._working = now, self._waiting + waiting, self._working + working
            return self._counted

    @contextmanager
    def during(self, waiting: int = 0, working: int = 0) -> Iterator[None]:
        self.shift(waiting, working)
        try:
            yield
        finally:
            self.shift(-waiting, -working)


class Meter:
    def __init__(self, trial_id: str, limits: Limits, spans: list[Span] | None = None) -> None:
        self.trial_id, self.limits = trial_id, limits
        self.spans = list(spans or [])
        self.clock = Clock()
        self.not_applied: set[str] = set()
        self.stopped: Stopped | None = None
        self.in_flight: set[Future[Any]] = set()
        self._watched: set[threading.Thread] = set()
        self._calls, self._tokens, self._usd = 0, 0, 0.0
        self._lock = threading.Lock()

    def stop(self, status: str, reason: str) -> NoReturn:
        """End the trial. The first cause is kept, and raised again at every later call, whoever catches it now."""
        with self._lock:
            self.stopped = self.stopped or Stopped(status, reason)
        raise Stopped(*self.stopped.args)

    def check(self) -> None:
        if self.stopped:
            self.stop(*self.stopped.args)

    def admit_call(self) -> None:
        """Count one more model call by the system, or end the trial if it has used up a limit."""
        with self._lock:
            used = {"model_calls": self._calls, "tokens": self._tokens, "usd": self._usd}
            self._calls += 1
        for name, amount in used.items():
            if (limit := getattr(self.limits, name)) is not None and amount >= limit:
                self.stop("limit", f"reached limits.{name}={limit:g}")

    def charge(self, tokens: int, usd: float) -> None:
        with self._lock:
            self._tokens += tokens
            self._usd += usd

    def open(self, span: Span) -> int:
        with self._lock:
            self.spans.append(span)
            return len(self.spans) - 1

    def within_time(self, function: Callable[[], T]) -> T:
        """Call something that may hang. When time runs out it is left behind, and the trial ends."""
        if self.limits.seconds is None:
            return function()
        thread, future = in_thread(function)
        self._watched.add(thread)
        while (left := self.limits.seconds - self.clock.shift()) > 0:
            thread.join(max(left, 0.01))
            if future.done():
                self._watched.discard(thread)
                return future.result()
        try:
            self.stop("limit", f"reached limits.seconds={self.limits.seconds:g}")
        finally:
            for call in list(self.in_flight):
                call.cancel()
            # A busy loop would hold the interpreter for the rest of the sweep.
            for busy in filter(threading.Thread.is_alive, self._watched - {threading.current_thread()}):
                ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(busy.ident or 0), ctypes.py_object(Stopped))

    def finish(self) -> list[Span]:
        """The spans, once calls still under way in other agents have been answered and counted."""
        with self._lock:
            self.stopped = self.stopped or Stopped()
        while (calls := list(self.in_flight)) and self.clock.shift() < (self.limits.seconds or float("inf")):
            time.sleep(0.005)
        for call in calls:
            call.cancel()
        now = time.time_ns()
        return [span if span.end_ns else replace(span, end_ns=now, error=self.stopped.reason) for span in self.spans]


@dataclass
class Scope:
    """Who is acting in a trial, and under which span. Models and tools are bound to one."""

    meter: Meter
    agent: str
    party: str = "system"
    workspace: int = 0
    parent: int | None = None

    @contextmanager
    def span(self, kind: Any, name: str, inputs: Any) -> Iterator[tuple[int, Span]]:
        span = Span(kind, name, self.agent, self.parent, time.time_ns(), 0, inputs)
        span.party, span.workspace = self.party, self.workspace
        try:
            yield self.meter.open(span), span
        except BaseException as error:
            span.error = explain(error if isinstance(error, Exception) else self.meter.stopped or error)
            raise
        finally:
            span.end_ns = time.time_ns()
