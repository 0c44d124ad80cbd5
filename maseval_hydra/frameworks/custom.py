"""The user's own agent: a function of a prompt, tools and a model."""

import inspect
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from contextvars import Context
from dataclasses import dataclass
from functools import cached_property, partial
from importlib import import_module
from typing import Any

from maseval_hydra.environments.tools import Tool, as_text
from maseval_hydra.errors import InputError
from maseval_hydra.frameworks.base import Chat, Framework, Seat, unpacked
from maseval_hydra.models.server import chat_completion, serving
from maseval_hydra.plugins import Spec, locate

TYPES = {"string": str, "integer": int, "number": float, "boolean": bool, "array": list, "object": dict}


class Tools(list[Any]):
    """Plain functions that return text, each with a name, a docstring, a signature and its OpenAI `schema`."""

    def __init__(self, seat: Seat) -> None:
        self._seat = seat
        super().__init__(map(self._function, seat.tools))

    def call(self, name: str, arguments: Any) -> str:
        """Run a call as the model made it. If the name or the arguments are wrong, the text says so."""
        return self._seat.call(name, unpacked(arguments))

    def smolagents(self) -> list[Any]:
        from maseval_hydra.frameworks.smolagents import SmolagentsTool

        return [SmolagentsTool(tool, self._seat) for tool in self._seat.tools]

    def langchain(self) -> list[Any]:
        from maseval_hydra.frameworks.langgraph import OurTool

        return [OurTool.of(function.schema, function) for function in self]

    def _function(self, tool: Tool) -> Callable[..., str]:
        properties, required = tool.parameters.get("properties", {}), tool.parameters.get("required", [])
        names = sorted(properties, key=lambda name: name not in required)

        def run(*values: Any, **arguments: Any) -> str:
            if len(values) > len(names):
                raise TypeError(f"{tool.name} takes these arguments only: {', '.join(names) or 'none'}")
            return self.call(tool.name, dict(zip(names, values, strict=False)) | arguments)

        function: Any = run
        function.__name__ = function.__qualname__ = tool.name
        function.__doc__, function.schema = tool.description, tool.schema
        with suppress(ValueError):  # An MCP tool's argument may have a name that Python's cannot.
            parameters = [_parameter(name, properties[name], name in required) for name in names]
            function.__signature__ = inspect.Signature(parameters, return_annotation=str)
            function.__annotations__ = {p.name: p.annotation for p in parameters} | {"return": str}
        return run


def _parameter(name: str, schema: dict[str, Any], required: bool) -> inspect.Parameter:
    default = inspect.Parameter.empty if required else schema.get("default")
    annotation = TYPES.get(str(schema.get("type")), Any)
    return inspect.Parameter(name, inspect.Parameter.POSITIONAL_OR_KEYWORD, default=default, annotation=annotation)


class ModelHandle:
    """One agent's model, in whichever shape its library wants. Every shape is traced, metered and limited."""

    def __init__(self, seat: Seat, stack: ExitStack) -> None:
        self._model, self._stack = seat.model, stack
        self.id, self.complete, self.acomplete = seat.model.id, seat.model.complete, seat.model.acomplete

    def smolagents(self) -> Any:
        from maseval_hydra.frameworks.smolagents import SmolagentsModel

        return SmolagentsModel(self._model)

    def langchain(self) -> Any:
        from maseval_hydra.frameworks.langgraph import LangChainModel

        return LangChainModel(model=self._model)

    @property
    def base_url(self) -> str:
        return f"{self._served[0]}/v1"

    @property
    def api_key(self) -> str:
        return self._served[1]

    @cached_property
    def _served(self) -> tuple[str, str]:
        return self._stack.enter_context(serving("/v1/chat/completions", partial(chat_completion, self._model)))


class Conversation(ExitStack):
    """What the function has no parameter for, of its instructions and its memory, goes in front of the prompt."""

    def __init__(self, function: Callable[..., Any], seat: Seat) -> None:
        super().__init__()
        self.function, self.seat, self.tools, self.model = function, seat, Tools(seat), ModelHandle(seat, self)
        self.asked_for = _asked_for(function, seat.instructions)
        self.preamble = [seat.instructions] if seat.instructions and "instructions" not in self.asked_for else []

    def __call__(self, message: str) -> str:
        # A fresh context, so that a delegate's library does not take it for a part of its caller's run.
        return Context().run(self._turn, message)

    def _turn(self, message: str) -> str:
        answer = self.function("\n\n".join([*self.preamble, message]), self.tools, self.model, **self.asked_for)
        answer = self.seat.run(answer) if inspect.isawaitable(answer) else answer
        # A graph's whole state holds the prompt and the tools' results, on which an evaluator would pass it.
        whole_state = isinstance(answer, dict) and answer.keys() & {"messages", "choices", "role"}
        if whole_state or not isinstance(answer, str | int | float | list | dict | None):
            self.seat.meter.stop(
                "environment_error", f"your agent must return its answer's text, not a {type(answer).__name__}"
            )
        text = "" if answer is None else str(as_text(answer))
        if "memory" not in self.asked_for:
            self.preamble += [f"Earlier, you were asked:\n{message}", f"You answered:\n{text}"]
        return text


def _asked_for(function: Callable[..., Any], instructions: str) -> dict[str, Any]:
    parameters = inspect.signature(function).parameters
    return {name: value for name, value in {"instructions": instructions, "memory": []}.items() if name in parameters}


@dataclass(frozen=True)
class Custom(Framework):
    agent: Spec
    """The function's `_target_`, and any more keyword arguments for it."""

    def prepare(self) -> None:
        if "_target_" not in self.agent:
            raise InputError("framework.agent needs a _target_, the dotted name of your function")
        try:
            given = self._function()
            inspect.signature(given.func).bind(
                "prompt", "tools", "model", **given.keywords, **_asked_for(given.func, "")
            )
        except (TypeError, ValueError) as error:
            raise InputError(
                f"framework.agent: {self.agent['_target_']} must be a function of (prompt, tools, model), which may "
                f"also take instructions, memory and the other keys of framework.agent: {error}"
            ) from error
        for library, shim in {"langchain_core": "langgraph", "smolagents": "smolagents"}.items():
            if library in sys.modules:
                import_module(f"maseval_hydra.frameworks.{shim}")

    def start(self, seat: Seat) -> Chat:
        return Conversation(self._function(), seat)

    def _function(self) -> partial[Any]:
        return partial(locate(self.agent["_target_"]), **{k: v for k, v in self.agent.items() if k != "_target_"})
