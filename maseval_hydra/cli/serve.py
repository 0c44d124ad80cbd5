"""Serve toolsets as one MCP server: over stdio, or over HTTP on loopback."""

import argparse
import asyncio
import socket
import sys
from pathlib import Path
from typing import Any

from maseval_hydra.errors import InputError, unknown


def configure(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("toolsets", nargs="+", metavar="TOOLSET", help="a toolset's name, or the dotted name of a class or function")
    add("--port", type=int, metavar="N", help="serve at http://127.0.0.1:N/mcp; 0 picks a free port")
    add("--state", type=Path, metavar="FILE", help="YAML or JSON with each toolset's starting state under its name")


def main(args: argparse.Namespace) -> int:
    from maseval_hydra.environments.environment import Environment
    from maseval_hydra.environments.mcp.server import server_of

    sys.path.append(str(Path.cwd()))
    state = _state(args.state) if args.state else {}
    with Environment([{"_target_": name} if "." in name else name for name in args.toolsets], state) as environment:
        if strange := [unknown("toolset", name, environment.tools) for name in state if name not in environment.tools]:
            raise InputError(f"{args.state}: {strange[0]}")
        for toolset in environment.toolsets.values():
            if hasattr(toolset, "prepare"):
                toolset.prepare()
        server = server_of("maseval-hydra", (tool for tools in environment.tools.values() for tool in tools))
        if args.port is None:
            asyncio.run(_over_stdio(server))
        else:
            _over_http(server, args.port)
    return 0


def _state(file: Path) -> dict[str, Any]:
    from maseval_hydra.tasks.files import parse
    from maseval_hydra.tasks.values import settle

    try:
        state = settle({"environment": parse(file)})["environment"]
    except ValueError as error:
        raise InputError(f"{file}: {error}") from None
    if not isinstance(state, dict) or not all(isinstance(fields, dict) for fields in state.values()):
        raise InputError(f"{file}: write each toolset's fields under its name, as in a task's `environment`")
    return state


async def _over_stdio(server: Any) -> None:
    from mcp.server.stdio import stdio_server

    async with stdio_server() as (received, sent):
        await server.run(received, sent, server.create_initialization_options())


def _over_http(server: Any, port: int) -> None:
    import uvicorn

    from maseval_hydra.terminal import tell

    try:
        listener = socket.create_server(("127.0.0.1", port))
    except (OSError, OverflowError) as error:
        raise InputError(f"cannot listen on port {port}: {error}; choose another with --port") from error
    tell(f"Serving at http://127.0.0.1:{listener.getsockname()[1]}/mcp. Ctrl-C stops it.")
    config = uvicorn.Config(server.streamable_http_app(), log_level="warning", timeout_graceful_shutdown=1)
    uvicorn.Server(config).run([listener])
