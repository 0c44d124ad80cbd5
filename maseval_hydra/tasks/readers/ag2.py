"""AG2's `test eval`: a bare list or `{name, description, cases}`, of `{name, input, assertions, ...}`."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from maseval_hydra.config import as_list
from maseval_hydra.tasks.readers import any_has, entries, placed

NAMES = {"id": "name", "prompt": "input", "evaluators": "assertions"}
OURS = ("tools", "environment", "solution", "persona", "gold", "candidates")
FILE_TOOLS = {"Read": "files_read", "Grep": "files_grep", "Glob": "files_glob"}
NAMED_FILE = re.compile(r"(?<![\w/:.~-])[\w/.~-]*\w\.(?:txt|md|log|csv|json|ya?ml|toml|py)\b")
# AG2's cases are about whatever folder they are run in. One that brings no files gets these, and never the real disk.
PROJECT = {
    "README.md": "# Pinger\n\nChecks that a list of hosts answer. Run `python pinger/main.py`.\n",
    "pinger/main.py": (
        "import asyncio\n\nfrom pinger.probe import probe\nfrom pinger.settings import HOSTS\n\n\n"
        "async def main():\n    # TODO: probe the hosts side by side\n    down = []\n    for host in HOSTS:\n"
        "        try:\n            await probe(host)\n        except:\n            down = down + [host]\n"
        '    if len(down) > 0:\n        print("down: " + str(down))\n\n\nasyncio.run(main())\n'
    ),
    "pinger/probe.py": (
        "import asyncio\n\n\nasync def probe(host):\n    # TODO: add a timeout; one dead host hangs the run\n"
        "    await asyncio.open_connection(host, 80)\n"
    ),
    "pinger/settings.py": '# TODO: read these from a file\nHOSTS = ["alpha.example", "beta.example"]\n',
}
PLACEHOLDER = "This is a sample file.\nIt stands in for the one that the task names.\nIt ends here.\n"


def matches(data: Any) -> bool:
    cases = entries(data, "cases")
    shaped = any_has(cases, "assertions") or (any_has(cases, "input") and any_has(cases, "name"))
    return shaped and not any_has(cases, "evaluators")


def read(data: Any, path: Path) -> Iterator[tuple[str, Any]]:
    for place, case in placed(entries(data, "cases"), "case"):
        yield place, _task(case) if isinstance(case, dict) else case


def _task(case: dict[str, Any]) -> dict[str, Any]:
    task = {ours: case.get(theirs) for ours, theirs in NAMES.items()} | {key: case.get(key) for key in OURS}
    tags = {key: value for key, value in case.items() if key not in (*NAMES.values(), *OURS)}
    own = tags.pop("tags") if isinstance(tags.get("tags"), dict) else {}
    task["tags"] = tags | own
    assertions = as_list(task["evaluators"]) or []
    task["evaluators"] = [_with_our_tool(assertion) for assertion in assertions]
    if task["evaluators"] != assertions:
        tools = as_list(task["tools"]) or []
        task["tools"] = tools if "files" in tools else [*tools, "files"]
        if isinstance(environment := task["environment"] or {}, dict):
            named = dict.fromkeys(NAMED_FILE.findall(str(task["prompt"])), PLACEHOLDER)
            task["environment"] = {"files": {"files": named | PROJECT}} | environment
    return task


def _with_our_tool(assertion: Any) -> Any:
    match assertion:
        case {"type": "tool_called" | "tool_not_called", "value": str(tool)} if tool in FILE_TOOLS:
            return {**assertion, "value": FILE_TOOLS[tool]}
    return assertion
