"""What the threads of one process share: an event loop for network waits, and a list of things to close."""

import asyncio
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

T = TypeVar("T")

_lock = threading.Lock()
_loop: asyncio.AbstractEventLoop | None = None
_closers: list[Callable[[], object]] = []


def submit(coroutine: Coroutine[Any, Any, T]) -> Future[T]:
    """Run on the shared loop. It has its own thread, so it also works where a loop is running, as in a notebook."""
    global _loop
    with _lock:
        if _loop is None:
            _loop = asyncio.new_event_loop()
            threading.Thread(target=_loop.run_forever, name="maseval-hydra-loop", daemon=True).start()
    return asyncio.run_coroutine_threadsafe(coroutine, _loop)


def in_thread(function: Callable[[], T]) -> tuple[threading.Thread, Future[T]]:
    """Run in a daemon thread: unlike a pool's thread, one that hangs does not keep the process alive."""
    future: Future[T] = Future()

    def work() -> None:
        try:
            future.set_result(function())
        except BaseException as error:
            future.set_exception(error)

    thread = threading.Thread(target=work, daemon=True)
    thread.start()
    return thread, future


def at_sweep_end(close: Callable[[], object]) -> None:
    """Have `close` called when the sweep ends, however it ends. It must return promptly."""
    _closers.append(close)


def close_all() -> None:
    while _closers:
        _closers.pop()()
