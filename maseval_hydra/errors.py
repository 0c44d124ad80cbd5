"""The failures that have a meaning of their own."""

import difflib
import traceback
from collections.abc import Iterable, Sequence
from pathlib import Path

from pydantic import ValidationError

MAX_FAULTS_SHOWN = 50


class InputError(Exception):
    """The user's mistake. The message says where it is and what to do, and is shown with no traceback."""

    @classmethod
    def listing(cls, faults: Sequence[str]) -> "InputError":
        if len(faults) == 1:
            return cls(faults[0])
        more = [f"and {len(faults) - MAX_FAULTS_SHOWN} more"] if len(faults) > MAX_FAULTS_SHOWN else []
        return cls("\n  ".join([f"{len(faults)} faults:", *faults[:MAX_FAULTS_SHOWN], *more]))


class ToolError(Exception):
    """A tool's own refusal. The agent reads the message and goes on; any other exception is a bug in the tool."""


class ProviderError(Exception):
    """A request that a model's service refused. `status` is None when no reply came."""

    def __init__(self, message: str, status: int | None = None, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.status, self.retry_after = status, retry_after


class Stopped(BaseException):
    """Ends a trial with a status. It is no `Exception`, because agent frameworks swallow those."""

    def __init__(self, status: str = "cancelled", reason: str = "") -> None:
        super().__init__(status, reason)
        self.status, self.reason = status, reason

    def __str__(self) -> str:
        return self.reason


def unknown(kind: str, name: object, known: Iterable[str]) -> str:
    """Word a mistyped name, with the nearest right one or else all of them."""
    names = sorted(known)
    near = difflib.get_close_matches(str(name), names, n=1, cutoff=0.7)
    shown = ", ".join(names[:40]) + (", ..." if len(names) > 40 else "")
    return f"unknown {kind} {name!r}; " + (f"did you mean {near[0]!r}?" if near else f"choose from: {shown or 'none'}")


def explain(error: BaseException) -> str:
    """An exception in one line."""
    if isinstance(error, ValidationError):
        return "; ".join(
            f"{'.'.join(map(str, fault['loc']))}: {_reworded(fault['msg'])}".removeprefix(": ")
            for fault in error.errors()
        )
    if isinstance(error, InputError | ToolError | ProviderError | Stopped):
        return str(error)
    return f"{type(error).__name__}: {error}{_place(error)}"


def _reworded(message: str) -> str:
    return message.removeprefix("Value error, ").replace("Extra inputs are not permitted", "there is no such field")


def _place(error: BaseException) -> str:
    """The last line of the user's own code that the exception passed, as they get no traceback."""
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        file = Path(frame.f_code.co_filename)
        if file.is_relative_to(Path.cwd()) and not {"site-packages", __package__} & set(file.parts):
            return f" ({file.relative_to(Path.cwd())}, line {line})"
    return ""
