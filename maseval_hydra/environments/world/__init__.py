"""A world: someone's MCP server as a toolset, started afresh for each trial."""

import os
import re
import socket
import threading
import time
from collections import deque
from collections.abc import AsyncIterator
from concurrent.futures import Future
from contextlib import ExitStack, asynccontextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

import httpx2
from mcp.client.streamable_http import streamable_http_client

from maseval_hydra import runtime
from maseval_hydra.environments.mcp.client import Session
from maseval_hydra.environments.tools import Tool
from maseval_hydra.environments.world.address import Program
from maseval_hydra.environments.world.process import Host, Process, over_stream, reserve_port
from maseval_hydra.errors import InputError, explain
from maseval_hydra.identity import digest
from maseval_hydra.secrets import redact, remember, url_secrets, without_secrets

START_SECONDS = 60
CORES = os.cpu_count() or 1
SPARES = min(CORES, 4)
PING = b'{"jsonrpc": "2.0", "id": "speaks-stdio", "method": "ping"}\n'
HTTP_RULE = "A script must serve MCP at /mcp on the port given by --port."
STDIO_RULE = "A command must speak MCP on stdin and stdout; give a script that serves HTTP by its path alone."

Opened = tuple[list[Tool], ExitStack]
"""A world's tools, and what stops it."""


def is_url(address: str) -> bool:
    return address.lower().startswith(("http://", "https://"))


def world_identity(address: str) -> str:
    return digest(without_secrets(address)) if is_url(address) else Program.parse(address).identity()


class World:
    def __init__(self, address: str) -> None:
        try:
            self._tools, self._stack = _reach(address) if is_url(address) else Supply.of(address).take()
        except InputError as error:
            raise InputError(redact(str(error))) from None

    @staticmethod
    def prepare() -> None:
        """Trials are coming. Until now worlds were opened only to plan, and none was started ahead."""
        Supply.spares = SPARES
        runtime.at_sweep_end(lambda: setattr(Supply, "spares", 0))
        for supply in Supply.by_address.values():
            supply.stock(SPARES)

    def list_tools(self) -> list[Tool]:
        return self._tools

    def close(self) -> None:
        self._stack.close()


class Supply:
    """Fresh worlds of one script or command. Starting is work for the processor, so only a few start at once."""

    by_address: "dict[str, Supply]" = {}  # noqa: RUF012
    spares = 0
    _lock = threading.RLock()
    _starting = threading.Semaphore(2 * CORES)

    def __init__(self, address: str) -> None:
        if not hasattr(os, "fork"):
            raise InputError(
                "scripts and commands need Linux, macOS or WSL; start the server yourself, and give its URL"
            )
        self.address, self.program = address, Program.parse(address)
        self.stdio = not self.program.is_script
        self.host = Host(self.program.can_fork, self.program.environment())
        self.coming: deque[Future[Opened]] = deque()
        self.proven = False
        runtime.at_sweep_end(self.close)

    @classmethod
    def of(cls, address: str) -> "Supply":
        with cls._lock:
            if address not in cls.by_address:
                cls.by_address[address] = cls(address)
            return cls.by_address[address]

    def stock(self, number: int) -> None:
        with self._lock:
            while len(self.coming) < number:
                self.coming.append(runtime.in_thread(self._start)[1])

    def take(self) -> Opened:
        with self._lock:
            self.stock(self.spares + 1)
            first = self.coming.popleft()
        return first.result()

    def close(self) -> None:
        with self._lock:
            del self.by_address[self.address]
        self.host.close()
        for spare in self.coming:
            spare.add_done_callback(lambda done: None if done.exception() else done.result()[1].close())

    def _start(self) -> Opened:
        with self._starting:
            try:
                return self._open(self.stdio)
            except NoListener:
                if self.proven:
                    raise
                with suppress(InputError):  # The script may ignore or refuse --port, and speak stdio.
                    return self._open(stdio=True)
                raise

    def _open(self, stdio: bool) -> Opened:
        with ExitStack() as stack:
            port = 0 if stdio else reserve_port()
            command = self.program.command + ([] if stdio else ["--port", str(port)])
            process = Process(self.host, command, self.program.environment(), stdio)
            stack.callback(process.close)
            try:
                if not stdio:
                    _await_listener(process, port)
                transport = over_stream(process.stream) if stdio else _over_http(f"http://127.0.0.1:{port}/mcp")
                tools = _connect(transport, stack)
            except Exception as error:
                status = process.exit_status(0.2)
                why = f"it exited with status {status}" if status else explain(error)
                said = f" Its last output:\n{output}" if (output := process.output()) else ""
                kind = NoListener if isinstance(error, NoListener) else InputError
                raise kind(
                    f"{self.address} did not start: {why}. {STDIO_RULE if stdio else HTTP_RULE}{said}"
                ) from error
            self.stdio, self.proven = stdio, True
            return tools, stack.pop_all()


class NoListener(InputError):
    """A script ended, or answered on stdout, without listening on its port."""


def _await_listener(process: Process, port: int) -> None:
    with suppress(OSError):
        process.stream.sendall(PING)
    deadline = time.monotonic() + START_SECONDS
    while time.monotonic() < deadline:
        with suppress(ConnectionError), socket.create_connection(("127.0.0.1", port)):
            return
        if process.exit_status(0.02) or '"id":"speaks-stdio"' in (output := process.output()):
            raise NoListener("it does not listen")
        if (chosen := re.search(r"Uvicorn running on \S+:(\d+)", output)) and int(chosen[1]) != port:
            raise InputError(f"it listens on port {chosen[1]}")
    raise InputError(f"nothing listened on its port in {START_SECONDS} seconds")


def _reach(url: str) -> Opened:
    remember(*url_secrets(url))
    with ExitStack() as stack:
        try:
            return _connect(_over_http(url), stack), stack.pop_all()
        except Exception as error:
            raise InputError(f"no MCP server answers at {without_secrets(url)}: {explain(error)}") from error


def _connect(transport: Any, stack: ExitStack) -> list[Tool]:
    session = Session(transport)
    stack.callback(session.close)
    return session.tools(START_SECONDS)


@asynccontextmanager
async def _over_http(url: str) -> AsyncIterator[Any]:
    address = urlsplit(url)
    remote = address.hostname not in ("127.0.0.1", "localhost", "::1")
    # No proxy for loopback, no certificates loaded for plain HTTP, and no time limit but the trial's own.
    async with (
        httpx2.AsyncClient(trust_env=remote, verify=remote or address.scheme == "https", timeout=None) as client,
        streamable_http_client(url, http_client=client, max_sse_event_size=None) as streams,
    ):
        yield streams
