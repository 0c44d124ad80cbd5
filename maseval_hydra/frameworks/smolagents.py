"""smolagents' ToolCallingAgent."""

import importlib.resources
import sys
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar

import smolagents
import yaml
from smolagents.models import get_tool_json_schema, tool_role_conversions
from smolagents.monitoring import AgentLogger, LogLevel

from maseval_hydra.environments.tools import Tool, as_text
from maseval_hydra.frameworks.base import MOST_CALLS_AT_ONCE, Chat, Framework, Seat
from maseval_hydra.models.handle import Model
from maseval_hydra.models.replies import text_of
from maseval_hydra.records import Message


class SmolagentsModel(smolagents.Model):
    """The gateway as a smolagents model. Their `ApiModel` would add retries of its own."""

    def __init__(self, model: Model) -> None:
        super().__init__(model_id=model.id)
        self.model = model

    def generate(
        self,
        messages: list[Any],
        stop_sequences: list[str] | None = None,
        response_format: dict[str, Any] | None = None,
        tools_to_call_from: list[smolagents.Tool] | None = None,
        **settings: Any,
    ) -> smolagents.ChatMessage:
        tools = [
            tool.tool.schema if isinstance(tool, SmolagentsTool) else get_tool_json_schema(tool)
            for tool in tools_to_call_from or []
        ]
        stop = stop_sequences if self.supports_stop_parameter else None
        own = {"stop": stop, "response_format": response_format, "tool_choice": "required" if tools else None}
        reply = self.model.complete(_merged(messages), tools, **own | settings)
        calls = [{**call, "function": dict(call["function"])} for call in reply.get("tool_calls", [])]
        content = smolagents.models.remove_content_after_stop_sequences(reply["content"], stop_sequences)
        return smolagents.ChatMessage.from_dict(
            {"role": "assistant", "content": content, "tool_calls": calls or None},
            token_usage=smolagents.TokenUsage(0, 0),
        )


def _merged(messages: list[Any]) -> list[Message]:
    """What smolagents' own models send: calls and results as text, with neighbours of one role joined."""
    merged: list[Message] = []
    for message in messages:
        fields = message if isinstance(message, dict) else vars(message)
        role = smolagents.MessageRole(tool_role_conversions.get(fields["role"], fields["role"])).value
        if merged and merged[-1]["role"] == role:
            merged[-1]["content"] += "\n" + text_of(fields["content"])
        else:
            merged.append({"role": role, "content": text_of(fields["content"])})
    return merged


class SmolagentsTool(smolagents.Tool):
    output_type = "string"
    skip_forward_signature_validation = True

    def __init__(self, tool: Tool, seat: Seat) -> None:
        self.tool, self.seat, self.is_initialized = tool, seat, True
        self.name, self.description = tool.name, tool.description
        required = tool.parameters.get("required", [])
        self.inputs = {
            name: {"type": "any", "description": "", **schema} | ({} if name in required else {"nullable": True})
            for name, schema in tool.parameters.get("properties", {}).items()
        }

    def validate_arguments(self) -> None:
        """Ours were checked when they were made, and MCP allows names that smolagents would refuse."""

    def forward(self, *values: Any, **arguments: Any) -> str:
        return self.seat.call(self.name, dict(zip(self.inputs, values, strict=False)) | arguments)


class Quick(smolagents.MultiStepAgent):
    """Spares each agent the parsing and rendering of the same prompts, which took most of a trial's CPU time."""

    prompt_file: ClassVar[str]
    _rendered: ClassVar[dict[str, str]] = {}

    def __init__(self, seat: Seat, **options: Any) -> None:
        self.seat, self.tags = seat, options.get("code_block_tags")
        super().__init__(
            tools=[SmolagentsTool(tool, seat) for tool in seat.tools],
            model=SmolagentsModel(seat.model),
            prompt_templates=_templates(self.prompt_file),
            instructions=seat.instructions or None,
            max_steps=sys.maxsize,
            logger=_silent_logger(),
            **options,
        )

    def initialize_system_prompt(self) -> str:
        key = repr((self.prompt_file, self.tags, self.instructions, [tool.schema for tool in self.seat.tools]))
        if (prompt := self._rendered.get(key)) is None:
            if len(self._rendered) > 256:
                self._rendered.clear()
            prompt = self._rendered[key] = super().initialize_system_prompt()
        return prompt

    def chat(self, message: str) -> str:
        answer = self.run(message, reset=False)
        return "" if answer is None else as_text(str(answer) if isinstance(answer, str) else answer)


class Agent(Quick, smolagents.ToolCallingAgent):
    prompt_file = "toolcalling_agent.yaml"

    def execute_tool_call(self, tool_name: str, arguments: Any) -> Any:
        if tool_name == "final_answer":
            if isinstance(arguments, dict) and arguments.keys() == {"answer"}:
                return arguments["answer"]  # smolagents would read an answer that names a file as that file's image.
            return super().execute_tool_call(tool_name, arguments)
        return self.seat.call(tool_name, arguments)


@cache
def _templates(file: str) -> Any:
    return yaml.load(importlib.resources.files("smolagents.prompts").joinpath(file).read_bytes(), yaml.CSafeLoader)


@cache
def _silent_logger() -> AgentLogger:
    return AgentLogger(LogLevel.OFF)


@dataclass(frozen=True)
class Smolagents(Framework):
    def prepare(self) -> None:
        _templates(Agent.prompt_file)

    def start(self, seat: Seat) -> Chat:
        return Agent(seat, max_tool_threads=MOST_CALLS_AT_ONCE).chat
