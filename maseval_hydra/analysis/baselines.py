"""Which condition each of the others is compared with."""

from typing import Any

from maseval_hydra.analysis.trials import Settings
from maseval_hydra.analysis.wording import setting_text
from maseval_hydra.errors import InputError, unknown

USUAL = ("single", "smolagents", "local", "baseline", "base", "control", "none")


def named(asked: dict[str, str], conditions: list[Settings]) -> Settings:
    """The values in the data that the user's KEY=VALUE words stand for."""
    chosen = {}
    for key, text in asked.items():
        if key not in conditions[0]:
            raise InputError("--baseline: " + unknown("setting", key, conditions[0]))
        values = list(dict.fromkeys(each[key] for each in conditions))
        found = [v for v in values if setting_text(v) == text] or [v for v in values if _stands_for(str(text), v)]
        if not found:
            raise InputError("--baseline: " + unknown(key, text, map(setting_text, values)))
        if len(found) > 1:
            raise InputError(f"--baseline {key}={text} could be {' or '.join(map(str, found))}; give the whole name")
        chosen[key] = found[0]
    if not any(chosen.items() <= each.items() for each in conditions):
        raise InputError("--baseline: no condition has all of " + ", ".join(f"{k}={v}" for k, v in asked.items()))
    return chosen


def _stands_for(text: str, value: Any) -> bool:
    """Whether a user's word names this value: `local` names `local/small`, and `0.70` names 0.7."""
    name, text = setting_text(value).lower(), text.lower()
    try:
        return float(name.replace(",", ".")) == float(text)
    except ValueError:
        return text in (name, name.partition("/")[0], name.rpartition("/")[2]) or (value is None and text == "null")


def sensible(conditions: list[Settings], varying: list[str]) -> Settings:
    """The plainest condition, named by as few settings as give every other condition a counterpart."""

    def plainness(each: Settings) -> list[int]:
        names = [setting_text(each[key]).lower().partition("/")[0] for key in varying]
        return [0 if name in USUAL else 2 if name == "reference" else 1 for name in names]

    plainest, chosen = min(conditions, key=plainness), {}
    for key in varying:
        chosen[key] = plainest[key]
        if not pairs(chosen, conditions)[1]:
            break
    return chosen


def pairs(baseline: Settings, conditions: list[Settings]) -> tuple[list[tuple[int, int]], list[int]]:
    """Each condition with the baseline that equals it in all else, by position; and those that have none.

    A baseline's own settings may differ where nothing closer ran: `single` has no `topology.n` to match.
    """
    bases = [index for index, each in enumerate(conditions) if baseline.items() <= each.items()]
    paired, alone = [], []
    for index in sorted(set(range(len(conditions))) - set(bases)):
        gaps = {}
        for base in bases:
            differing = [k for k, v in conditions[index].items() if k not in baseline and conditions[base][k] != v]
            if all(key.partition(".")[0] in baseline for key in differing):
                gaps[base] = len(differing)
        paired += [(index, base) for base, gap in gaps.items() if gap == min(gaps.values())]
        if not gaps:
            alone.append(index)
    return paired, alone
