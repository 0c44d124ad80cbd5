"""All that touches wasmtime while code runs: one instance of the guest, with its memory, time and work metered."""

import ctypes
import os
import threading
import time
from collections.abc import Callable
from functools import cache
from typing import Any, NoReturn

from wasmtime import Config, Engine, Store, WasiConfig, WasmtimeError, _bindings
from wasmtime.component import Component, Linker

from maseval_hydra.environments.sandbox import Trapped, build
from maseval_hydra.runtime import in_thread

TICK_SECONDS = 0.05
STACK_BYTES = 32 * 2**20  # Recursion through functools.cache takes kilobytes a level.
HOST_STACK_BYTES = 8 * 2**20
UNLIMITED_WORK = 2**62

_loading, _starting = threading.Lock(), threading.Lock()
_running = threading.local()


class Instance:
    def __init__(self, memory_mb: int) -> None:
        engine, component, linker = load()
        self.store = Store(engine)
        self.store.set_limits(memory_size=memory_mb * 2**20)
        self.store.set_wasi(WasiConfig())  # An empty one grants no folder, variable, stream or address.
        self.store.set_fuel(UNLIMITED_WORK)
        self.store.set_epoch_deadline(2**32)
        self.export: Any = linker.instantiate(self.store, component).get_func(self.store, "serve")
        _bindings.wasmtime_store_epoch_deadline_callback(self.store.ptr(), _on_tick, None, _NO_FINALIZER)
        self.work_done = 0

    def serve(self, request: str, host: Callable[[str], str], in_time: Callable[[], None], work: int | None) -> str:
        """Send one request. `host` answers the guest's own; `in_time` runs at every tick, and raises to stop it."""
        # A thread of its own has a stack of known size, and no Ctrl-C can land in a callback from C.
        with _starting:
            usual = threading.stack_size(STACK_BYTES + HOST_STACK_BYTES)
            try:
                _, reply = in_thread(lambda: self._serve(request, host, in_time, work or UNLIMITED_WORK))
            finally:
                threading.stack_size(usual)
        return reply.result()

    def _serve(self, request: str, host: Callable[[str], str], in_time: Callable[[], None], work: int) -> str:
        vars(_running).update(host=host, in_time=in_time, raised=None)
        self.store.set_fuel(work)
        self.store.set_epoch_deadline(1)
        try:
            return self.export(self.store, request)
        except WasmtimeError as trap:
            if _running.raised:
                raise _running.raised from None
            if not self.store.get_fuel():
                raise Trapped(f"TimeoutError: the code did more than {work:,} units of work") from None
            if "call stack exhausted" in str(trap):
                raise Trapped("RecursionError: the code overflowed the stack") from None
            raise Trapped("SystemError: the code ran out of memory, or ended the interpreter") from None
        finally:
            self.work_done = work - self.store.get_fuel()


def load() -> tuple[Engine, Component, Linker]:
    with _loading:
        return _load(os.getpid())


@cache
def _load(pid: int) -> tuple[Engine, Component, Linker]:
    """Cached by process, because a fork loses the ticking thread."""
    config = Config()
    config.consume_fuel = config.epoch_interruption = True
    config.max_wasm_stack = STACK_BYTES
    _bindings.wasmtime_config_async_stack_size_set(config.ptr(), 2 * STACK_BYTES)  # Unused, but must be the greater.
    engine = Engine(config)
    component = build.load(engine)
    linker = Linker(engine)
    linker.add_wasip2()
    linker.allow_shadowing = True
    # No tick can interrupt a wait inside WASI, and even an unconnected socket would hold one of the host's files.
    replaced: dict[str, dict[str, Callable[..., Any]]] = {
        "wasi:clocks/monotonic-clock": {
            "now": lambda store: time.monotonic_ns(),
            "resolution": lambda store: 1,
            "subscribe-instant": _refuse,
            "subscribe-duration": _refuse,
        },
        "wasi:sockets/tcp-create-socket": {"create-tcp-socket": _refuse},
        "wasi:sockets/udp-create-socket": {"create-udp-socket": _refuse},
    }
    with linker.root() as root:
        root.add_func("host", lambda store, request: _guarded(_running.host, request))
        imported = {name.partition("@")[0]: name for name in component.type.imports(engine)}
        for interface, functions in replaced.items():
            with root.add_instance(imported[interface]) as instance:
                for name, function in functions.items():
                    instance.add_func(name, function)
    threading.Thread(target=_tick, args=[engine], name="sandbox-clock", daemon=True).start()
    return engine, component, linker


def _tick(engine: Engine) -> None:
    while True:
        time.sleep(TICK_SECONDS)
        engine.increment_epoch()


def _refuse(*args: object) -> NoReturn:
    _running.raised = Trapped("PermissionError: the sandbox has no network, and no way to wait but time.sleep")
    raise WasmtimeError("refused")


def _guarded(function: Callable[..., Any], *args: object) -> Any:
    """Carry an exception past the guest. wasmtime would keep it in a global that all threads share."""
    try:
        return function(*args)
    except BaseException as error:
        _running.raised = error
        raise WasmtimeError("stopped by the host") from None


# wasmtime's Python classes lack this callback, and without it a deadline can only be in wall-clock time.
_CALLBACK, _, _FINALIZER = _bindings._wasmtime_store_epoch_deadline_callback.argtypes[1:]  # type: Any, Any, Any
_NO_FINALIZER = _FINALIZER()


@_CALLBACK
def _on_tick(context: object, data: object, ticks_to_next: Any, kind: object) -> int | None:
    ticks_to_next[0] = 1
    try:
        _guarded(_running.in_time)
    except WasmtimeError as error:
        return ctypes.cast(error._consume(), ctypes.c_void_p).value
    return 0
