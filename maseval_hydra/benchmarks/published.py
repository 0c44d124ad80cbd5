"""GSM8K and HumanEval, from the files that their makers at OpenAI publish under the MIT licence."""

from types import ModuleType
from typing import Any

from maseval_hydra.tasks import files
from maseval_hydra.tasks.readers import gsm8k as gsm8k_reader
from maseval_hydra.tasks.readers import humaneval as humaneval_reader
from maseval_hydra.tasks.subsets import check_split

OPENAI = "https://raw.githubusercontent.com/openai"
GSM8K = (
    f"{OPENAI}/grade-school-math/3101c7d5072418e28b9008a6636bde82a006892c/grade_school_math/data/test.jsonl",
    "3730d312f6e3440559ace48831e51066acaca737f6eabec99bccb9e4b3c39d14",
)
HUMANEVAL = (
    f"{OPENAI}/human-eval/6d43fb980f9fee3c892a914eda09951f772ad10d/data/HumanEval.jsonl.gz",
    "b796127e635a67f93fb35c04f4cb03cf06f38c8072ee7cee8833d7bee06979ef",
)
SPLITS = ("test", "full")


def gsm8k(split: str | None) -> list[dict[str, Any]]:
    return _load(gsm8k_reader, *GSM8K, split)


def humaneval(split: str | None) -> list[dict[str, Any]]:
    return _load(humaneval_reader, *HUMANEVAL, split)


def _load(reader: ModuleType, url: str, checksum: str, split: str | None) -> list[dict[str, Any]]:
    check_split(split, SPLITS)
    path = files.fetch(url, checksum)
    return [task for _, task in reader.read(files.parse(path), path)]
