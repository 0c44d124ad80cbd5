"""Our side of a world's process: start it, read its output, talk to it and stop it."""

import asyncio
import json
import os
import socket
import subprocess
import sys
import tempfile
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any
from weakref import WeakSet

import anyio
from mcp.shared.message import SessionMessage
from mcp_types import jsonrpc_message_adapter
from pydantic import ValidationError

LONGEST_MESSAGE = 2**28
TAIL_BYTES, TAIL_LINES = 4000, 15


class Host:
    """A running host.py. A warm one has FastMCP loaded, and runs scripts without a new interpreter."""

    def __init__(self, warm: bool, environment: dict[str, str]) -> None:
        self.control, theirs = socket.socketpair()
        self.lifelines: WeakSet[socket.socket] = WeakSet()
        self.lock = threading.Lock()
        command = [sys.executable, "-P", str(Path(__file__).with_name("host.py")), "warm" if warm else "cold"]
        with theirs:
            end = theirs.fileno()
            self._process = subprocess.Popen(
                command, stdin=end, stdout=end, stderr=subprocess.DEVNULL, env=environment, start_new_session=True
            )

    def close(self) -> None:
        """Stop every world, and wait a moment: each guard holds the control socket until its world is gone."""
        self._process.kill()
        self._process.wait()
        with self.lock, self.control, suppress(OSError):
            for lifeline in list(self.lifelines):
                with suppress(OSError):
                    lifeline.shutdown(socket.SHUT_WR)
            self.control.settimeout(1)
            self.control.recv(1)


class Process:
    def __init__(self, host: Host, command: list[str], environment: dict[str, str], stdio: bool) -> None:
        self._log = tempfile.TemporaryFile("a+b")  # noqa: SIM115 (it is open until `close`)
        self._lifeline, their_lifeline = socket.socketpair()
        self.stream, their_stream = socket.socketpair()
        ends = [their_lifeline, their_stream, their_stream if stdio else self._log, self._log]
        with their_lifeline, their_stream, host.lock:
            host.lifelines.add(self._lifeline)
            socket.send_fds(host.control, [b"+"], [end.fileno() for end in ends])
        self._lifeline.sendall(json.dumps([command, environment]).encode() + b"\n")

    def exit_status(self, seconds: float) -> str | None:
        """None if it is still running after so long."""
        self._lifeline.settimeout(seconds)
        with suppress(TimeoutError):
            return self._lifeline.recv(16, socket.MSG_PEEK).decode() or "unknown"
        return None

    def output(self) -> str:
        """The last lines that it wrote."""
        log = self._log.fileno()
        tail = os.pread(log, TAIL_BYTES, max(0, os.fstat(log).st_size - TAIL_BYTES))
        return "\n".join(tail.decode(errors="replace").strip().splitlines()[-TAIL_LINES:])

    def close(self) -> None:
        for end in (self._lifeline, self.stream, self._log):
            end.close()


@asynccontextmanager
async def over_stream(stream: socket.socket) -> AsyncIterator[Any]:
    """MCP's stdio transport. The SDK's own insists on starting the process, and leaves it behind after `kill -9`."""
    reader, writer = await asyncio.open_connection(sock=stream.dup(), limit=LONGEST_MESSAGE)
    arrive, arrived = anyio.create_memory_object_stream[SessionMessage]()
    send, sent = anyio.create_memory_object_stream[SessionMessage]()

    async def read() -> None:
        with arrive:
            while line := await reader.readline():
                with suppress(ValidationError):  # A stray `print` in the server.
                    await arrive.send(SessionMessage(jsonrpc_message_adapter.validate_json(line)))

    async def write() -> None:
        with sent:
            async for item in sent:
                writer.write(item.message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n")

    try:
        async with anyio.create_task_group() as group:
            group.start_soon(read)
            group.start_soon(write)
            yield arrived, send
            group.cancel_scope.cancel()
    finally:
        writer.transport.abort()


def reserve_port() -> int:
    """A free port, left in TIME_WAIT: a server may bind it by number, but the kernel gives it to nobody else."""
    with socket.create_server(("127.0.0.1", 0)) as listener, socket.create_connection(listener.getsockname()):
        listener.accept()[0].close()
        return int(listener.getsockname()[1])
