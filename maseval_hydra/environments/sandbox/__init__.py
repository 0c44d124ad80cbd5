"""Runs model-written Python: real CPython in WebAssembly, with no files, network or environment variables."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from maseval_hydra.environments.sandbox import wire
from maseval_hydra.errors import ToolError

if TYPE_CHECKING:
    from maseval_hydra.environments.sandbox.runtime import Instance

MAX_OUTPUT = 20_000
BROKEN = "SystemError: the code broke the sandbox's own program"


class Trapped(Exception):
    """The interpreter was stopped, and cannot be used again."""


def prepare() -> None:
    """Build or load the sandbox now, so that no trial's time pays for it."""
    from maseval_hydra.environments.sandbox import runtime

    runtime.load()


@dataclass(frozen=True)
class Result:
    value: Any
    error: str | None
    output: str
    work: int


@dataclass
class Sandbox:
    """One interpreter, which keeps its variables from run to run. Use it from one thread at a time.

    Args:
        seconds: The limit for each run or call, on processor time plus sleep. A busy machine does not shorten it.
        memory_mb: The limit on the whole interpreter's memory.
        work: A limit on WebAssembly instructions for each run or call, which does not depend on the machine.
        functions: Host functions that the code can call by name, with plain data. Their time is not the code's. The
            code can catch their `ToolError`; anything else that they raise ends the run and reaches our caller.
        module: The code's `__name__`.
    """

    seconds: float = 10
    memory_mb: int = 256
    work: int | None = None
    functions: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    module: str = "__main__"
    _instance: "Instance | None" = field(default=None, init=False, repr=False)

    @property
    def alive(self) -> bool:
        """Whether it holds the variables of earlier runs. After a time-out or a crash, the next run starts afresh."""
        return self._instance is not None

    def run(self, code: str) -> Result:
        """Run code. If it ends in an expression, the result's value is that as text."""
        result = self._ask("run", code)
        return replace(result, value=_text(result.value) if isinstance(result.value, str) else None)

    def call(self, name: str, args: Sequence[Any] = (), kwargs: Mapping[str, Any] | None = None) -> Result:
        """Call a function, given by name or as an expression. Its arguments and its value are plain data."""
        return self._ask("call", name, list(args), dict(kwargs or {}))

    def _ask(self, *request: object) -> Result:
        from maseval_hydra.environments.sandbox.runtime import Instance

        try:
            message = wire.encode(request)
        except ValueError as unsendable:
            return Result(None, f"ValueError: {unsendable}", "", 0)
        # Put back only after a clean return: any other leaves the instance unusable.
        instance, self._instance = self._instance, None
        if instance is None:
            instance = Instance(self.memory_mb)
            start = _Run(Sandbox())
            instance.serve(wire.encode(("start", self.module, list(self.functions))), start.host, start.in_time, None)
        run = _Run(self)
        try:
            match _decode(instance.serve(message, run.host, run.in_time, self.work)):
                case (value, str() | None as error):
                    self._instance = instance
                case _:
                    raise Trapped(BROKEN)
        except Trapped as trap:
            value, error = None, f"{trap}. Its variables are lost."
        return Result(value, error and _text(error), _text(run.output), instance.work_done)


@dataclass
class _Run:
    """The host's side of one run. Its methods are called on the run's own thread, whose clock starts at zero."""

    sandbox: Sandbox
    output: str = ""
    slept: float = 0
    in_host: float = 0

    def in_time(self) -> None:
        if time.thread_time() - self.in_host + self.slept > self.sandbox.seconds:
            raise Trapped(f"TimeoutError: the code ran for more than {self.sandbox.seconds:g} s")

    def host(self, request: str) -> str:
        match _decode(request):
            case ("print", str(text)):
                self.output += text[: MAX_OUTPUT + 1 - len(self.output)]
                return wire.encode((len(self.output) <= MAX_OUTPUT, None))
            case ("sleep", float(seconds)):
                seconds = max(0, seconds)
                self.slept += seconds
                self.in_time()
                time.sleep(seconds)
                return wire.encode((None, None))
            case ("function", str(name), tuple(args), dict(kwargs)) if name in self.sandbox.functions and all(
                isinstance(key, str) for key in kwargs
            ):
                return self._call(self.sandbox.functions[name], args, kwargs)
        raise Trapped(BROKEN)

    def _call(self, function: Callable[..., Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> str:
        began = time.thread_time()
        try:
            value = function(*args, **kwargs)
        except ToolError as refusal:
            return wire.encode((None, str(refusal)))
        finally:
            self.in_host += time.thread_time() - began
        try:
            return wire.encode((value, None))
        except ValueError as error:
            return wire.encode((None, str(error)))


def _decode(text: str) -> Any:
    try:
        return wire.decode(text)
    except ValueError:
        return None


def _text(text: str) -> str:
    """Bounded, and without the lone surrogates that no file or request can hold."""
    return text[:MAX_OUTPUT].encode(errors="replace").decode() + ("\n[output cut]" if len(text) > MAX_OUTPUT else "")
