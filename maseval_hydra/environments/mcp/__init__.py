"""Put a toolset behind an MCP server in this process."""

import importlib
import threading
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from maseval_hydra.environments.environment import state_of, tools_of
from maseval_hydra.environments.tools import Tool

if TYPE_CHECKING:
    from maseval_hydra.environments.mcp.client import Session


class OverMcp:
    """The same tools, with every call made by an MCP client. It connects at the first, so planning loads no SDK."""

    def __init__(self, toolset: Any, name: str) -> None:
        self.toolset, self.name = toolset, name
        self._tools = tools_of(toolset, name)
        self._session: Session | None = None
        self._lock = threading.Lock()
        self._closed = False

    @staticmethod
    def prepare() -> None:
        for side in ("client", "server"):
            importlib.import_module(f"{__name__}.{side}")

    def list_tools(self) -> list[Tool]:
        return [replace(tool, run=partial(self._call, tool)) for tool in self._tools]

    def state(self) -> Any:
        return state_of(self.toolset)

    def close(self) -> None:
        self._closed = True
        with self._lock:
            if self._session:
                self._session.close()
        if hasattr(self.toolset, "close"):
            self.toolset.close()

    def _call(self, tool: Tool, arguments: dict[str, Any]) -> str:
        from maseval_hydra.environments.mcp.client import Session
        from maseval_hydra.environments.mcp.server import server_of

        with self._lock:
            if self._closed:
                raise ConnectionError("the MCP session is closed")
            session = self._session = self._session or Session(server_of(self.name, self._tools))
        return session.call(tool.name, tool.parameters, arguments)
