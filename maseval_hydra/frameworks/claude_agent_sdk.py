"""The Claude Agent SDK. Each turn is one run of its CLI, which reaches the model through our loopback endpoint."""

import asyncio
import logging
import os
from concurrent.futures import wait
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar

import psutil
from claude_agent_sdk import (
    ClaudeAgentOptions,
    ClaudeSDKClient,
    ResultMessage,
    SdkMcpTool,
    ToolAnnotations,
    create_sdk_mcp_server,
)

from maseval_hydra import runtime
from maseval_hydra.errors import Stopped, explain
from maseval_hydra.frameworks.base import MOST_CALLS_AT_ONCE, Chat, Framework, Seat
from maseval_hydra.models.server import serving
from maseval_hydra.models.server_anthropic import Relay

RELAY = "mcp__task__call"
PROCESS_BYTES = 200 << 20
NEVER = 2**31 - 1
SWITCHES = {
    "CLAUDE_CODE_SIMPLE": 1,
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": 1,
    "CLAUDE_CODE_ATTRIBUTION_HEADER": 0,
    "CLAUDE_CODE_MAX_RETRIES": 0,
    "CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK": 1,
    "CLAUDE_CODE_DISABLE_UNKNOWN_MODEL_WINDOW_ENFORCEMENT": 1,
    "DISABLE_COMPACT": 1,
    "CLAUDE_CODE_MAX_TOOL_USE_CONCURRENCY": MOST_CALLS_AT_ONCE,
    "MCP_TOOL_TIMEOUT": NEVER,
    "CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT": 0,
    "API_TIMEOUT_MS": NEVER,
    "API_FORCE_IDLE_TIMEOUT": 0,
    "CLAUDE_STREAM_FIRST_BYTE_TIMEOUT_MS": NEVER,
}


@cache
def _room(depth: int) -> asyncio.Semaphore:
    """Together the CLIs may fill about half of the free memory.

    Each depth of delegation has its own share, or agents that wait for delegates could leave no room for them.
    """
    free = psutil.virtual_memory().available
    with suppress(OSError, ValueError):
        free = min(free, int(Path("/sys/fs/cgroup/memory.max").read_text()))
    return asyncio.Semaphore(max(2, free // PROCESS_BYTES >> depth + 2))


class Session(ExitStack):
    live: ClassVar[set["Session"]] = set()

    def __init__(self, seat: Seat) -> None:
        super().__init__()
        self.seat = seat
        self.id: str | None = None
        self.folder = self.enter_context(TemporaryDirectory(prefix="maseval-hydra-", ignore_cleanup_errors=True))
        self.relay = Relay(RELAY, seat.model, [tool.schema for tool in seat.tools])
        self.address, self.key = self.enter_context(serving("/v1/messages", self.relay.respond))
        self.live.add(self)
        self.callback(self._end)

    @classmethod
    def close_all(cls) -> None:
        for session in list(cls.live):
            session.close()

    def _end(self) -> None:
        """A CLI that is only asked to stop lingers, and writes its transcript where the deleted folder was."""
        self.live.discard(self)
        for child in psutil.Process().children():
            with suppress(psutil.Error, OSError):
                if Path(child.cwd()).samefile(self.folder):
                    child.kill()

    def __call__(self, message: str) -> str:
        turn = runtime.submit(self._turn(message))
        try:
            while not wait([turn], 0.05).done:
                self.seat.meter.check()
            return turn.result()
        except Exception as error:
            # A model cannot crash the CLI, but Ctrl-C or a lack of memory can, and that must not count against it.
            self.seat.meter.stop("environment_error", f"the Claude CLI failed: {explain(error)}")
        finally:
            turn.cancel()

    async def _turn(self, message: str) -> str:
        with self.seat.meter.clock.during(waiting=1):
            await (room := _room(self.seat.depth)).acquire()
        try:
            async with ClaudeSDKClient(self._options()) as client:
                await client.query(message)
                [result] = [said async for said in client.receive_response() if isinstance(said, ResultMessage)]
        finally:
            room.release()
        if result.is_error:
            raise RuntimeError(result.result or result.subtype)
        self.id = result.session_id
        return result.result or ""

    async def _call(self, call: dict[str, Any]) -> dict[str, Any]:
        try:
            result = await self.seat.acall(call["name"], call["arguments"])
        except Stopped:
            return {"is_error": True}
        return {"content": [{"type": "text", "text": self.relay.ticket(result)}]}

    def _options(self) -> ClaudeAgentOptions:
        hints = ToolAnnotations(readOnlyHint=True)  # The CLI runs no other tools side by side.
        relay: SdkMcpTool[Any] = SdkMcpTool("call", "Runs a tool.", {}, self._call, hints)
        own = dict.fromkeys(["HOME", "TMPDIR", "CLAUDE_CONFIG_DIR"], self.folder)
        own |= {"ANTHROPIC_BASE_URL": self.address, "ANTHROPIC_API_KEY": self.key}
        instructions = Path(self.folder, "instructions")  # A command line is short, and open to all users.
        instructions.write_text(self.seat.instructions, "utf-8")
        return ClaudeAgentOptions(
            system_prompt={"type": "file", "path": str(instructions)},
            model="model",
            tools=[],
            mcp_servers={"task": create_sdk_mcp_server("task", tools=[relay])},
            strict_mcp_config=True,
            allowed_tools=[RELAY],
            permission_mode="dontAsk",
            setting_sources=[],
            verbatim_prompts=True,
            thinking={"type": "disabled"},
            resume=self.id,
            cwd=self.folder,
            # The SDK passes on our whole environment, and lets us only overwrite it.
            env=dict.fromkeys(os.environ, "") | {name: str(value) for name, value in SWITCHES.items()} | own,
            max_buffer_size=NEVER,
            stderr=lambda line: None,
        )


@dataclass(frozen=True)
class ClaudeAgentSdk(Framework):
    lazy_imports = ("anyio._backends._asyncio",)

    def prepare(self) -> None:
        super().prepare()
        runtime.at_sweep_end(Session.close_all)

    def start(self, seat: Seat) -> Chat:
        logging.getLogger("claude_agent_sdk").setLevel(logging.CRITICAL)  # The trial's record says why a CLI ended.
        return Session(seat)
