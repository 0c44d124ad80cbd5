"""From a table of trials to verdicts."""

from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
import pandas as pd

from maseval_hydra.analysis import baselines
from maseval_hydra.analysis.conditions import Condition, frontier, summarise
from maseval_hydra.analysis.contrasts import Contrast, contrasts
from maseval_hydra.analysis.effects import Effect, effects
from maseval_hydra.analysis.trials import Settings, Trials
from maseval_hydra.analysis.wording import is_reference, label, setting_text
from maseval_hydra.errors import InputError
from maseval_hydra.terminal import count
from maseval_hydra.tracking.results import COLUMNS


@dataclass(frozen=True)
class Comparison:
    """`shared` holds the settings that every condition has. `notes` say what was assumed and what was left out."""

    headline: str
    shared: Settings
    baseline: Settings
    cluster: str | None
    conditions: list[Condition]
    comparisons: list[Contrast]
    effects: list[Effect]
    task_of_row: list[str] = field(repr=False)
    notes: list[str] = field(default_factory=list)

    def as_dict(self) -> dict[str, Any]:
        """What `compare --json` prints."""

        def public(item: Any) -> dict[str, Any]:
            values = {each.name: getattr(item, each.name) for each in fields(item) if each.repr}
            return values | values.pop("totals", {}) if isinstance(item, Condition) else values

        lists = {name: list(map(public, getattr(self, name))) for name in ("conditions", "comparisons", "effects")}
        return public(self) | lists


def compare(frame: pd.DataFrame, baseline: dict[str, str] | None = None, cluster: str | None = None) -> Comparison:
    """Summarise each condition, and test each against the baseline that equals it in all else."""
    if frame.empty:
        raise InputError("there are no trials to compare; run a sweep first, or check the filters")
    asked = {"model" if key == "model.id" else key: value for key, value in (baseline or {}).items()}
    trials = Trials(frame, cluster)
    names = trials.setting_names([key for key in asked if key not in ("task_id", "passed")])
    if "task_hash" in frame and (clash := trials.namesakes(names)).any():
        ids = frame["task_id"].astype(str)
        trials = Trials(frame.assign(task_id=ids.mask(clash, ids + " #" + frame["task_hash"].str[:6])), cluster)
    rows, replaced = trials.latest(names)
    groups = sorted(trials.groups(names, rows), key=lambda group: _sort_key(group[0]))
    varying = [name for name in names if len({settings[name] for settings, _ in groups}) > 1]
    every = [settings for settings, _ in groups]
    chosen = baselines.named(asked, every) if asked else baselines.sensible(every, varying)
    groups.sort(key=lambda group: not chosen.items() <= group[0].items())

    conditions = []
    for settings, tally in groups:
        own = {name: settings[name] for name in varying or names}
        conditions.append(summarise(trials, tally, own, label(own), is_reference(settings)))
    spend = "tokens_per_trial" if all(each.cost_per_trial == 0 for each in conditions) else "cost_per_trial"
    for each, mark in zip(conditions, frontier(conditions, spend), strict=True):
        each.frontier = mark
    paired, alone = baselines.pairs(chosen, [settings for settings, _ in groups])
    shared = {name: value for name, value in every[0].items() if name not in varying}
    result = Comparison(
        headline=f"{count(len(trials.task_ids), 'task')}, {count(len(conditions), 'condition')}: "
        f"{sum(each.graded for each in conditions)} of {len(rows)} graded",
        shared=shared,
        baseline=chosen,
        cluster=cluster,
        conditions=conditions,
        comparisons=contrasts([(conditions[own], conditions[base]) for own, base in paired], trials.task_ids.tolist()),
        effects=effects(conditions, varying),
        task_of_row=trials.task_ids[trials.task].tolist(),
    )
    result.notes.extend(_notes(result, bool(asked)))
    result.notes.extend(f"{conditions[index].label} has no baseline that equals it in all else." for index in alone)
    if replaced:
        result.notes.append(
            f"Left out: {count(replaced, 'trial')} replaced by a later run or version of the same task."
        )
    if ignored := [str(name) for name in frame if name not in (*COLUMNS, *names, cluster)]:
        result.notes.append(f"Not taken as settings: {', '.join(ignored)}. Name one in --baseline to compare by it.")
    return result


def _sort_key(settings: Settings) -> list[tuple[float, str]]:
    return [(value, "") if isinstance(value, int | float) else (np.inf, value or "") for value in settings.values()]


def _notes(result: Comparison, baseline_given: bool) -> list[str]:
    notes = []
    if any(each.reference for each in result.conditions):
        notes.append("reference is not a language model: it plays each task's worked solution, to check the setup.")
    for each in result.conditions:
        if each.ungraded:
            causes = ", ".join(f"{number} {status}" for status, number in each.ungraded.items())
            notes.append(f"{each.label}: {each.graded} of {each.trials} graded ({causes}).")
    if result.comparisons:
        baseline = " ".join(f"{key}={setting_text(value)[:60]}" for key, value in result.baseline.items())
        notes.append(f"Baseline: {baseline}" + ("." if baseline_given else "; choose another with compare --baseline."))
    if (tested := sum(each.interval is not None for each in result.comparisons)) > 1:
        notes.append(f"Each difference's p and interval allow for making {tested} comparisons (Holm).")
    for pair in result.comparisons:
        if pair.tasks_left_out:
            causes = "; ".join(f"{count(number, 'task')} {why}" for why, number in pair.tasks_left_out.items())
            notes.append(f"Left out of {pair.label} against {pair.baseline_label}: {causes}.")
    if result.cluster:
        notes.append(f"Tasks with the same {result.cluster} count as one.")
    return notes


def job_metrics(frame: pd.DataFrame) -> dict[str, dict[str, float]]:
    """Each job's MLflow metrics, by job id. Unknown values are left out."""
    if frame.empty:
        return {}
    trials, metrics = Trials(frame), {}
    for settings, tally in trials.groups(["job_id"], trials.latest(["job_id"])[0]):
        job = summarise(trials, tally, settings)
        names = ("tasks", "trials", "graded", "pass_rate", "score", "cost_per_pass", "seconds_median", "seconds_p95")
        values = {name: getattr(job, name) for name in names} | job.totals
        for name, interval in (("pass_rate", job.interval), ("score", job.score_interval)):
            values[f"{name}_low"], values[f"{name}_high"] = interval or (None, None)
        metrics[settings["job_id"]] = {name: float(value) for name, value in values.items() if value is not None}
    return metrics
