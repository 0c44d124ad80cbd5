"""An MCP client for code that runs in threads."""

import asyncio
from collections.abc import Awaitable, Callable
from concurrent.futures import FIRST_COMPLETED, Future, InvalidStateError, wait
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import jsonschema
import mcp_types as types
from mcp import Client, MCPError
from referencing import Registry
from referencing.exceptions import Unresolvable

from maseval_hydra.environments.mcp.server import INVALID_CALL
from maseval_hydra.environments.tools import InvalidCall, Tool, as_text
from maseval_hydra.errors import ToolError, explain
from maseval_hydra.runtime import submit

T = TypeVar("T")


class Session:
    """A connection to a server or over a transport. It lives on the shared loop, and opens in the background."""

    def __init__(self, server: Any) -> None:
        self._client: Future[Client] = Future()
        self._ended: Future[str] = Future()
        self._holder = submit(self._hold(server))

    async def _hold(self, server: Any) -> None:
        """The SDK's client must be entered and left by one task."""
        try:
            async with Client(server, cache=None, validate_tool_results=False) as client:
                self._client.set_result(client)
                await asyncio.Event().wait()
        except Exception as error:
            while isinstance(error, ExceptionGroup):
                error = error.exceptions[0]
            self._end(explain(error))

    def _end(self, why: str) -> None:
        with suppress(InvalidStateError):
            self._ended.set_result(why)

    def close(self) -> None:
        """Returns at once. Calls under way raise ConnectionError."""
        self._end("the MCP session is closed")
        self._holder.cancel()

    def _await(self, future: Future[T], seconds: float | None = None) -> T:
        either: list[Future[Any]] = [future, self._ended]
        wait(either, seconds, FIRST_COMPLETED)
        if future.done() and not (self._ended.done() and future.exception()):  # Closing also fails the SDK's calls.
            return future.result()
        raise ConnectionError(self._ended.result() if self._ended.done() else f"no answer in {seconds:g} seconds")

    def _ask(self, request: Callable[[Client], Awaitable[T]], seconds: float | None = None) -> T:
        client = self._await(self._client, seconds)

        async def ask() -> T:
            return await request(client)

        reply = submit(ask())
        try:
            return self._await(reply, seconds)
        finally:
            reply.cancel()

    def tools(self, seconds: float) -> list[Tool]:
        return [self._tool(listed) for listed in self._ask(_listed, seconds)]

    def _tool(self, listed: types.Tool) -> Tool:
        schema = {"properties": {}, "required": [], **listed.input_schema}
        return Tool(listed.name, listed.description or listed.name, schema, partial(self.call, listed.name, schema))

    def call(self, name: str, schema: dict[str, Any], arguments: dict[str, Any]) -> str:
        try:
            result = self._ask(lambda client: client.call_tool(name, arguments))
        except MCPError as error:
            if error.code == types.INVALID_PARAMS:
                raise InvalidCall(error.message) from None
            raise
        text = "\n".join(map(_text, result.content))
        if not result.content and result.structured_content is not None:
            text = as_text(result.structured_content)
        if not result.is_error:
            return text
        invalid = (result.meta or {}).get(INVALID_CALL)
        raise (InvalidCall if (not _fits(arguments, schema) if invalid is None else invalid) else ToolError)(text)


async def _listed(client: Client) -> list[types.Tool]:
    page = await client.list_tools()
    tools = list(page.tools)
    while page.next_cursor:
        page = await client.list_tools(cursor=page.next_cursor)
        tools += page.tools
    return tools


def _fits(arguments: dict[str, Any], schema: dict[str, Any]) -> bool:
    """Asked only after a failure: servers accept more than their schemas say, such as "3" for a number."""
    # An empty registry, because the default one would fetch any URL that a `$ref` names.
    with suppress(Unresolvable):
        return jsonschema.Draft202012Validator(schema, registry=Registry()).is_valid(arguments)
    return True


def _text(block: types.ContentBlock) -> str:
    part: Any = getattr(block, "resource", block)
    return (
        str(part.text) if hasattr(part, "text") else f"[{block.type}: {getattr(part, 'uri', None) or part.mime_type}]"
    )
