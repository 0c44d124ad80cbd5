"""Signs of why a trial went wrong that need no judge."""

from collections import Counter

from maseval_hydra.records import Span
from maseval_hydra.tasks.team import Team

REPEATS = 3


def signals(spans: list[Span], team: Team, answered: bool) -> list[str]:
    calls = [span for span in spans if span.kind in ("tool", "delegation")]
    kinds = {call.kind for call in calls}
    same = Counter((call.agent, call.name, repr(call.inputs)) for call in calls)
    found = {
        "repeated_calls": max(same.values(), default=0) >= REPEATS,
        "never_delegated": any(agent.delegates for agent in team.agents) and "delegation" not in kinds,
        "invalid_tool_calls": any(call.invalid for call in calls),
        "no_tools_used": answered and any(agent.tools for agent in team.agents) and "tool" not in kinds,
    }
    return [name for name, present in found.items() if present]
