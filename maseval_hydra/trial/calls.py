"""The wrapper that every tool call passes, whichever framework makes it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from maseval_hydra.environments.tools import InvalidCall, Tool, as_text, jsonable
from maseval_hydra.errors import ToolError, explain, unknown
from maseval_hydra.meter import Scope
from maseval_hydra.models.replies import parse_arguments
from maseval_hydra.records import Usage
from maseval_hydra.secrets import redact
from maseval_hydra.tasks.team import Agent

ONE_CALL = Usage(tool_calls=1)


@dataclass(frozen=True)
class Delegation(Tool):
    """Another agent, offered as a tool. `run` only checks the arguments, and gives the task."""

    work: Callable[[str, int], str]
    """Gets the task, and the span to nest under."""


def delegation(agent: Agent, work: Callable[[str, int], str]) -> Delegation:
    def run(arguments: dict[str, Any]) -> str:
        if arguments.keys() != {"task"} or not isinstance(arguments["task"], str):
            raise InvalidCall("give one argument, task, as text")
        return arguments["task"]

    about = agent.description or (f"It has these toolsets: {', '.join(agent.tools)}." if agent.tools else "")
    task = {"type": "string", "description": "What to do, with all the facts needed. The agent sees nothing else."}
    parameters = {"type": "object", "properties": {"task": task}, "required": ["task"]}
    description = f"Give a task to the agent {agent.name} and get its report. {about}".strip()
    return Delegation(agent.name, description, parameters, run, work)


def call_tool(scope: Scope, tools: Mapping[str, Tool], name: str, given: Any) -> str:
    """Record and run one call. The agent's mistakes and a tool's refusals come back as text; a bug ends the trial."""
    meter, tool, arguments = scope.meter, tools.get(name), parse_arguments(given)
    meter.check()
    delegates = isinstance(tool, Delegation)
    recorded = jsonable(redact(given if arguments is None else arguments))
    with scope.span("delegation" if delegates else "tool", name, recorded) as (span_id, span):
        span.usage = None if delegates else ONE_CALL
        try:
            if tool is None:
                raise ToolError(unknown("tool", name, tools))
            if arguments is None:
                raise InvalidCall("they must be one JSON object")
            if isinstance(tool, Delegation):
                span.outputs = tool.work(tool.run(arguments), span_id)
            else:
                span.outputs = as_text(meter.within_time(partial(tool.run, arguments)))
        except ToolError as error:
            span.error = f"invalid arguments for {name}: {error}" if isinstance(error, InvalidCall) else str(error)
            span.outputs = f"Error: {span.error}"
        except (Exception, SystemExit) as error:
            meter.stop("agent_error" if delegates else "environment_error", f"{name} failed: {explain(error)}")
        return str(span.outputs)
