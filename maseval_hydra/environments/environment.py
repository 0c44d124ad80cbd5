"""An environment: a task's toolsets, made fresh for each trial.

A toolset is a function, or an instance of a class that is built with the task's starting state as its fields.
Everything else about the class is optional:

| member         | meaning                                           | without it                     |
| -------------- | ------------------------------------------------- | ------------------------------ |
| `name`         | the prefix of its tools' names                    | the class's name in snake case |
| `list_tools()` | its tools: methods, functions or ready `Tool`s    | its public methods             |
| `state()`      | its final state, for evaluators                   | its public attributes          |
| `close()`      | called when the trial ends                        |                                |
| `prepare()`    | static; slow set-up, called once before any trial |                                |
"""

import copy
import inspect
import re
import threading
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from functools import cache
from typing import Any

from maseval_hydra.environments.tools import Tool, function_tool, jsonable
from maseval_hydra.errors import InputError, unknown
from maseval_hydra.plugins import Spec, build, locate

TOOLSETS = {
    "calculator": "environments.toolsets.calculator.Calculator",
    "python_executor": "environments.toolsets.python_executor.PythonExecutor",
    "files": "environments.toolsets.files.Files",
    "email": "environments.toolsets.email.Email",
    "banking": "environments.toolsets.banking.Banking",
    "stock_price": "environments.toolsets.stock_price.StockPrice",
    "family_info": "environments.toolsets.family_info.FamilyInfo",
    "hotel_search": "environments.toolsets.hotel_search.HotelSearch",
    "my_calendar_mcp": "environments.toolsets.calendars.MyCalendar",
    "other_calendar_mcp": "environments.toolsets.calendars.OtherCalendar",
    "office_email": "environments.toolsets.office.Mail",
    "office_calendar": "environments.toolsets.office.Calendar",
}
HOOKS = ("list_tools", "state", "close", "prepare")
TOOL_NAME = re.compile(r"[\w-]{1,64}", re.ASCII)


def resolve(toolset: str | Spec) -> tuple[str, Any, dict[str, Any]]:
    """A toolset's name, its class or function, and the fields that its spec gives."""
    if isinstance(toolset, str):
        if toolset not in TOOLSETS:
            own = f"write your own toolset as {{_target_: {toolset}}}"
            raise InputError(own if "." in toolset else unknown("toolset", toolset, TOOLSETS))
        made_by = locate(f"maseval_hydra.{TOOLSETS[toolset]}")
        return getattr(made_by, "name", toolset), made_by, {}
    if "_target_" not in toolset:
        raise InputError(f"a toolset is a name or has a _target_, not {toolset}")
    fields = dict(toolset)
    made_by = locate(fields.pop("_target_"))
    name = fields.pop("name", None) or getattr(made_by, "name", None)
    if not isinstance(name, str):
        name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", made_by.__name__).lower()
    return name, made_by, fields


def tools_of(toolset: Any, name: str) -> list[Tool]:
    if inspect.isfunction(toolset):
        return [function_tool(toolset, name)]
    if hasattr(toolset, "list_tools"):
        listed = toolset.list_tools()
    else:
        listed = [getattr(toolset, method) for method in _public_methods(toolset.__class__)]
    lock = threading.Lock()  # Agents call tools side by side, and a toolset's state is written as if they did not.
    return [tool if isinstance(tool, Tool) else function_tool(tool, f"{name}_{tool.__name__}", lock) for tool in listed]


class Environment(ExitStack):
    def __init__(self, toolsets: Iterable[str | Spec], state: Mapping[str, Mapping[str, Any]]) -> None:
        super().__init__()
        self.toolsets: dict[str, Any] = {}
        self.tools: dict[str, list[Tool]] = {}
        try:
            for toolset in toolsets:
                self._add(*resolve(toolset), state)
        except BaseException:
            self.close()
            raise

    def _add(self, name: str, made_by: Any, fields: dict[str, Any], state: Mapping[str, Mapping[str, Any]]) -> None:
        toolset = made_by if inspect.isfunction(made_by) else create(name, made_by, fields, state)
        if hasattr(toolset, "close"):
            self.callback(toolset.close)
        taken = {tool.name for tools in self.tools.values() for tool in tools}
        self.toolsets[name], self.tools[name] = toolset, tools_of(toolset, name)
        for tool in self.tools[name]:
            if tool.name in taken or not TOOL_NAME.fullmatch(tool.name):
                raise InputError(f"the tool name {tool.name!r} is taken, or is not 1 to 64 letters, digits, _ and -")

    def state(self) -> dict[str, Any]:
        return {name: state_of(toolset) for name, toolset in self.toolsets.items() if not inspect.isfunction(toolset)}


def create(name: str, made_by: Any, fields: dict[str, Any], state: Mapping[str, Mapping[str, Any]]) -> Any:
    try:
        return build(made_by, copy.deepcopy({**fields, **state.get(name, {})}))
    except InputError as error:
        raise InputError(f"toolset {name}: {error}") from error


def state_of(toolset: Any) -> Any:
    if callable(getattr(toolset, "state", None)):
        return jsonable(toolset.state())
    return jsonable({key: value for key, value in vars(toolset).items() if not key.startswith("_")})


@cache
def _public_methods(cls: type) -> list[str]:
    members = {name: member for base in reversed(cls.__mro__) for name, member in vars(base).items()}
    return [
        name for name, member in members.items() if inspect.isfunction(member) and name[0] != "_" and name not in HOOKS
    ]
