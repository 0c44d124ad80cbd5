"""5-A-Day: five kinds of everyday task, after MASEval's benchmark of that name. All data is drawn from a fixed seed."""

from typing import Any

from maseval_hydra.benchmarks.five_a_day.dice import Dice
from maseval_hydra.benchmarks.five_a_day.kinds import hotel, meeting, rent, shares
from maseval_hydra.benchmarks.five_a_day.programs import code
from maseval_hydra.tasks.subsets import check_split
from maseval_hydra.topologies.delegating import ORCHESTRATOR, SPECIALIST

SPLITS = {"sample": range(1), "full": range(1, 101)}
ALONE = (
    "You are a personal assistant. Get facts from your tools, and answer briefly in the form that the user asks for."
)
SPECIALISTS = {
    "email": "Reads the user's inbox and sends email.",
    "banking": "Looks up the user's transactions, balance and share holdings.",
    "stock_price": "Looks up share prices.",
    "family_info": "Knows the user's children.",
    "calculator": "Does arithmetic.",
    "python_executor": "Writes, runs and tests Python.",
    "my_calendar_mcp": "Has the user's calendar.",
    "other_calendar_mcp": "Has the other person's calendar.",
    "hotel_search": "Lists hotels with their distance, wifi speed and price.",
}


def load(split: str | None = None) -> list[dict[str, Any]]:
    """The kinds take turns, so that the first few tasks of `full` are a fair mix."""
    check_split(split := split or "sample", SPLITS)
    tasks = []
    for number in SPLITS[split]:
        for kind in (rent, shares, code, meeting, hotel):
            name = f"{kind.__name__}-{number:03}" if number else kind.__name__
            task = kind(Dice(f"five_a_day {name}"), number)
            tags = {"kind": kind.__name__, "trap": "none", "family": name} | task.get("tags", {})
            tasks.append({"id": name, **task, "tags": tags, "teams": _teams(task["tools"])})
    return tasks


def _teams(toolsets: list[str]) -> dict[str, Any]:
    specialists = [
        {
            "name": f"{name.removesuffix('_mcp')}_specialist",
            "instructions": SPECIALIST.format(name),
            "description": SPECIALISTS[name],
            "tools": [name],
        }
        for name in toolsets
    ]
    lead = {"name": "orchestrator", "instructions": ORCHESTRATOR, "delegates": [agent["name"] for agent in specialists]}
    return {
        "single": {"agents": [{"name": "assistant", "instructions": ALONE, "tools": toolsets}]},
        "multi": {"agents": [lead, *specialists]},
    }
