"""A tool: a name, a schema and a function that checks its arguments."""

import asyncio
import inspect
import json
import typing
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cache
from typing import Any

import docstring_parser
from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model
from pydantic_core import to_jsonable_python

from maseval_hydra.errors import InputError, ToolError, explain


class InvalidCall(ToolError):
    """The arguments do not fit the tool. The message says how."""


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    parameters: dict[str, Any]
    """A JSON Schema of type object."""
    run: Callable[[dict[str, Any]], Any]
    """Raises InvalidCall for arguments that do not fit, and ToolError to refuse."""

    @property
    def schema(self) -> dict[str, Any]:
        """The tool as every framework offers it to the model."""
        function = {"name": self.name, "description": self.description, "parameters": self.parameters}
        return {"type": "function", "function": function}


def function_tool(function: Callable[..., Any], name: str, lock: AbstractContextManager[Any] | None = None) -> Tool:
    """Make a tool of a typed function or method, sync or async, whose docstring the model reads."""
    description, arguments, parameters = _describe(getattr(function, "__func__", function), inspect.ismethod(function))

    def run(given: dict[str, Any]) -> Any:
        try:
            checked = arguments.model_validate(given)
        except ValidationError as error:
            raise InvalidCall(explain(error)) from None
        with lock or nullcontext():
            result = function(**{str(field.alias): getattr(checked, key) for key, field in fields})
            return jsonable(asyncio.run(result) if inspect.iscoroutine(result) else result)

    fields = arguments.model_fields.items()
    return Tool(name, description, parameters, run)


def jsonable(value: Any) -> Any:
    """A copy made of JSON's types only."""
    return value if isinstance(value, str) else to_jsonable_python(value, fallback=_whole, inf_nan_mode="strings")


def _whole(value: Any) -> Any:
    """pandas and NumPy print only the ends of long data."""
    if hasattr(value, "columns") and hasattr(value, "reset_index"):
        return value.reset_index(drop=value.index.names == [None] and value.index.dtype.kind == "i").to_dict("records")
    way = next((name for name in ("to_dict", "tolist") if hasattr(value, name)), None)
    return getattr(value, way)() if way else str(value)


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(jsonable(value), ensure_ascii=False)


@cache
def _describe(function: Callable[..., Any], is_method: bool) -> tuple[str, type[BaseModel], dict[str, Any]]:
    doc = docstring_parser.parse(inspect.getdoc(function) or "")
    if not doc.description:
        raise InputError(f"the tool {function.__qualname__} needs a docstring: it is what the model reads")
    about = {parameter.arg_name: parameter.description for parameter in doc.params}
    hints = typing.get_type_hints(function, include_extras=True)
    fields: dict[str, Any] = {}
    for parameter in list(inspect.signature(function).parameters.values())[is_method:]:
        name = parameter.name
        if name not in hints or parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            raise InputError(f"the argument {name!r} of the tool {function.__qualname__} needs a type, and no * or **")
        default = ... if parameter.default is parameter.empty else parameter.default
        described: dict[str, Any] = {"description": about[name]} if about.get(name) else {}
        # The alias lets an argument be called `json` or `copy`, which a pydantic field cannot.
        fields[f"argument_{name}"] = (hints[name], Field(default, alias=name, **described))
    config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)
    arguments = create_model("Arguments", __config__=config, **fields)
    schema = arguments.model_json_schema()
    for described in schema["properties"].values():
        described.pop("title", None)
    shared = {"$defs": schema["$defs"]} if "$defs" in schema else {}
    parameters = {"type": "object", "properties": schema["properties"], "required": schema.get("required", [])}
    return doc.description.strip(), arguments, parameters | shared
