"""MASEval's tasks.json, with the teams of singleagent.json and multiagent.json beside it.

Right answers are computed from `environment_data`; those that the file states are not read.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from maseval_hydra.errors import InputError, unknown
from maseval_hydra.tasks.everyday import Row
from maseval_hydra.tasks.files import parse
from maseval_hydra.tasks.readers import any_has, entries
from maseval_hydra.tasks.readers.maseval.kinds import KINDS
from maseval_hydra.tasks.readers.maseval.states import STATES

NAMES = {"prompt": "query", "evaluators": "evaluation_data.evaluators"}
MISSHAPEN = (InputError, LookupError, TypeError, ValueError, AttributeError, ZeroDivisionError)


def matches(data: Any) -> bool:
    return any_has(entries(data, "data"), "environment_data", "evaluation_data")


def read(data: Any, path: Path) -> Iterator[tuple[str, Row]]:
    rows, faults = entries(data, "data"), []
    teams = {kind: _teams(path.with_name(f"{kind}agent.json"), len(rows)) for kind in ("single", "multi")}
    for index, row in enumerate(rows):
        place = f"task {index + 1}"
        try:
            yield place, _task(row) | {"teams": {kind: found[index] for kind, found in teams.items() if found}}
        except MISSHAPEN as error:
            faults.append(f"{path}, {place}: {_cause(error)}")
    if faults:
        raise InputError.listing(faults)


def _cause(error: Exception) -> str:
    if isinstance(error, KeyError):
        return f"it needs `{error.args[0]}`"
    return str(error) if isinstance(error, InputError) else f"a field is empty or not as MASEval writes it ({error})"


def _teams(path: Path, tasks: int) -> list[Row]:
    if not path.exists():
        return []
    if len(rows := entries(parse(path), "data")) != tasks:
        raise InputError(f"{path}: it has {len(rows)} teams for {tasks} tasks; give each task one, in the same order")
    teams = []
    for number, row in enumerate(rows, 1):
        try:
            agents = {agent["agent_id"]: _agent(agent) for agent in row["agents"]}
            if (primary := row["primary_agent_id"]) not in agents:
                raise InputError(f"primary_agent_id: {unknown('agent', primary, agents)}")
        except MISSHAPEN as error:
            raise InputError(f"{path}, team {number}: {_cause(error)}") from None
        lead, others = agents.pop(primary), list(agents.values())
        teams.append({"agents": [lead | {"delegates": [agent["name"] for agent in others]}, *others]})
    return teams


def _agent(agent: Row) -> Row:
    tools = agent.get("tools") or []
    return {
        "name": re.sub(r"\W", "_", agent["agent_id"], flags=re.ASCII),
        "instructions": agent.get("agent_instruction") or "",
        "description": f"{agent.get('agent_name') or agent['agent_id']}. Its toolsets: {', '.join(tools) or 'none'}.",
        "tools": tools,
    }


def _task(row: Row) -> Row:
    given, grading, about = row["environment_data"], row["evaluation_data"], row.get("metadata") or {}
    tools = given.get("tools") or []
    task = {
        "id": about.get("task_id"),
        "prompt": row["query"],
        "tools": tools,
        "environment": {name: STATES[name](given) for name in tools if name in STATES},
        "persona": (row.get("user_data") or {}).get("simulation_instructions"),
        "tags": {key: about[key] for key in ("complexity", "skills_tested") if key in about},
    }
    names = [name.removesuffix("Evaluator") for name in grading["evaluators"]]
    if strange := [name for name in names if name not in KINDS]:
        raise InputError(unknown("evaluator", f"{strange[0]}Evaluator", [f"{name}Evaluator" for name in KINDS]))
    ours: dict[str, Row] = {}
    for kind in dict.fromkeys(KINDS[name] for name in names):
        ours |= kind(task, given, grading)
    return task | {"evaluators": [ours[name] for name in names]}
