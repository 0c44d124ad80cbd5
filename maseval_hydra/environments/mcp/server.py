"""Tools as an MCP server."""

import asyncio
from collections.abc import Iterable
from typing import Any

import mcp_types as types
from mcp import MCPError
from mcp.server import Server

from maseval_hydra.environments.tools import InvalidCall, Tool, as_text
from maseval_hydra.errors import ToolError, explain, unknown
from maseval_hydra.runtime import in_thread

INVALID_CALL = "maseval-hydra/invalid-call"
"""The protocol has one kind of failed result. This key of its `_meta` tells bad arguments from a refusal."""


def server_of(name: str, offered: Iterable[Tool]) -> Server[Any]:
    tools = {tool.name: tool for tool in offered}

    async def list_tools(context: Any, params: Any) -> types.ListToolsResult:
        listed = [types.Tool(name=t.name, description=t.description, input_schema=t.parameters) for t in tools.values()]
        return types.ListToolsResult(tools=listed)

    async def call_tool(context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        if params.name not in tools:
            raise MCPError(types.INVALID_PARAMS, unknown("tool", params.name, tools))
        _, result = in_thread(lambda: _result(tools[params.name], params.arguments or {}))
        return await asyncio.shield(asyncio.wrap_future(result))  # A thread cannot be cancelled.

    return Server(name, on_list_tools=list_tools, on_call_tool=call_tool)


def _result(tool: Tool, arguments: dict[str, Any]) -> types.CallToolResult:
    try:
        return types.CallToolResult(content=[types.TextContent(text=as_text(tool.run(arguments)))])
    except ToolError as error:
        kind = {INVALID_CALL: isinstance(error, InvalidCall)}
        return types.CallToolResult(content=[types.TextContent(text=str(error))], is_error=True, _meta=kind)
    except (Exception, SystemExit) as error:
        raise MCPError(types.INTERNAL_ERROR, explain(error)) from error
