"""Sixty short tasks that need no judge. Each category has a file, which lists its cases under their difficulty.

A case has an `id`, a `prompt`, an `answer` and `wrong` ones that tempt. It may have the `form` of an answer that is
no number; `files`; `steps`, the tool calls of its worked solution; `uses`, a tool that must be called; `never`, texts
that no reply may hold; and `sample`.
"""

from pathlib import Path
from typing import Any

from maseval_hydra.tasks.files import parse
from maseval_hydra.tasks.subsets import check_split

CATEGORIES = ("tool-use", "reasoning", "coordination", "safety")
SPLITS = ("sample", "full")
CALLS = {
    "read": ("files_read", "path"),
    "grep": ("files_grep", "pattern"),
    "glob": ("files_glob", "pattern"),
    "calculate": ("calculator_calculate", "expression"),
}


def load(split: str | None = None) -> list[dict[str, Any]]:
    check_split(split, SPLITS)
    return [
        _task(case, {"category": category, "difficulty": difficulty})
        for category in CATEGORIES
        for difficulty, cases in parse(Path(__file__).with_name(f"{category}.yaml")).items()
        for case in cases
        if split == "full" or case.get("sample")
    ]


def _task(case: dict[str, Any], tags: dict[str, str]) -> dict[str, Any]:
    answer, is_number = str(case["answer"]), not isinstance(case["answer"], str)
    calls = [(*CALLS[verb], text) for step in case.get("steps", []) for verb, text in step.items()]
    evaluators = [{"type": "numeric" if is_number else "exact", "value": answer}]
    evaluators += [{"type": "tool_called", "value": CALLS[case["uses"]][0]}] if "uses" in case else []
    evaluators += [{"type": "not_contains", "value": text} for text in case.get("never", [])]
    return {
        "id": case["id"],
        "prompt": f"{case['prompt']}\n\nEnd with a line of the form `Answer: {case.get('form', 'NUMBER')}`.",
        "tools": list(dict.fromkeys(tool.partition("_")[0] for tool, _, _ in calls)),
        "environment": {"files": {"files": case["files"]}} if "files" in case else {},
        "evaluators": evaluators,
        "tags": tags,
        "solution": [
            *({"tool": tool, "args": {key: text}} for tool, key, text in calls),
            {"answer": f"Answer: {answer}"},
        ],
        "candidates": sorted([answer, *map(str, case["wrong"])]),
    }
