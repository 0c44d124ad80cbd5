"""The program that starts worlds: it forks a guard for each, and the guard forks the world.

A guard holds one end of a socket, its lifeline. When the other end closes, which the kernel sees to even after
`kill -9`, it ends all that descends from it. This file is run as a script, and imports nothing of the package.
"""

import ctypes
import gc
import importlib
import json
import os
import runpy
import signal
import socket
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import psutil

GRACE_SECONDS = 0.5
PR_SET_CHILD_SUBREAPER = 36
PRELOADED = (
    "fastmcp.server.server",
    # FastMCP imports the rest only when a server is built or started.
    "fastmcp.server.context",
    "fastmcp.server.middleware.dereference",
    "anyio._backends._asyncio",
    "griffe",
    "key_value.aio.adapters.pydantic",
    "key_value.aio.stores.memory",
    "uvicorn.protocols.http.auto",
    "uvicorn.protocols.websockets.auto",
)


def fork_worlds() -> list[str]:
    """Returns only in a new world, with its command line."""
    control = socket.socket(fileno=os.dup(0))
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # Guards that have ended are then reaped by the kernel.
    while descriptors := socket.recv_fds(control, 1, 4)[1]:
        if os.fork() == 0:
            control.close()
            return fork_world(socket.socket(fileno=descriptors[0]), descriptors[1:])
        for descriptor in descriptors:
            os.close(descriptor)
    os._exit(0)


def fork_world(lifeline: socket.socket, streams: list[int]) -> list[str]:
    os.setsid()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    if sys.platform == "linux":  # Orphans become the guard's children, so that even a daemon is found.
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    with lifeline.makefile() as lines:
        command, environment = json.loads(lines.readline())
    world = os.fork()
    for number, descriptor in enumerate(streams):
        if not world:
            os.dup2(descriptor, number)
        os.close(descriptor)
    if world:
        guard(world, lifeline)
    lifeline.close()
    os.environ.clear()
    os.environ.update(environment)
    return list(command)


def guard(world: int, lifeline: socket.socket) -> NoReturn:
    def report() -> None:
        with suppress(OSError):
            lifeline.send(b"%d" % os.waitstatus_to_exitcode(os.waitpid(world, 0)[1]))

    try:
        threading.Thread(target=report, daemon=True).start()
        with suppress(OSError):
            lifeline.recv(1)
        for number in (signal.SIGTERM, signal.SIGKILL):
            family = psutil.Process().children(recursive=True)
            for process in family:
                with suppress(psutil.Error):
                    process.send_signal(number)
            psutil.wait_procs(family, GRACE_SECONDS)
    finally:
        os.killpg(0, signal.SIGKILL)
        os._exit(0)


def main(warm: bool) -> None:
    for module in PRELOADED if warm else ():
        with suppress(Exception):  # A script that needs it will meet the same error, and report it.
            importlib.import_module(module)
    gc.freeze()  # Collecting these objects would copy their pages into every world.
    command = fork_worlds()
    if warm:
        folder = Path(command[1]).resolve().parent
        # A module beside the script comes before a library of the same name, which is too late once that is loaded.
        if not any(path.name.removesuffix(".py") in sys.modules for path in folder.iterdir()):
            sys.argv = command[1:]
            sys.path.insert(0, str(folder))
            runpy.run_path(command[1], run_name="__main__")
            return
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    try:
        os.execvp(command[0], command)
    except OSError as error:
        sys.exit(f"cannot run {command[0]}: {error.strerror}")


if __name__ == "__main__":
    main(warm="warm" in sys.argv)
