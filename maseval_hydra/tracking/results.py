"""The journal as a table of trials."""

import json
import re
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import pandas as pd

from maseval_hydra.config import SWEEP_KEYS
from maseval_hydra.errors import InputError
from maseval_hydra.tracking.filters import parse_filters, select
from maseval_hydra.tracking.journal import JOURNAL, Journal

COLUMNS = (
    *("experiment", "task_id", "topology", "framework", "model", "seed"),
    *("status", "passed", "score", "answer", "error", "seconds"),
    *("model_calls", "tool_calls", "input_tokens", "cached_tokens", "output_tokens", "cost_usd", "judge_cost_usd"),
    *("tags", "agents", "evaluations", "reasoning_tokens", "user_cost_usd", "signals", "not_applied"),
    *("trial_id", "task_hash", "grading_id", "sweep_id", "job_id", "record", "finished"),
)
FROM_CONFIG = {
    "experiment": "name",
    "topology": "topology.name",
    "framework": "framework.name",
    "model": "model.id",
    "seed": "seed",
}
FROM_MEMBER = ("task_id", "tags", "trial_id", "task_hash", "sweep_id", "job_id")
NESTED = ("tags", "agents", "evaluations", "signals", "not_applied")
COUNTS = ("model_calls", "tool_calls", "input_tokens", "cached_tokens", "output_tokens", "reasoning_tokens")
COSTS = ("cost_usd", "judge_cost_usd", "user_cost_usd")
MEASURES = ("score", "seconds", "finished", *COSTS)
NO_CONDITION = re.compile(
    rf"({'|'.join(SWEEP_KEYS)}|tasks|judge|framework\.requires"
    r"|(model|user|roles\.[^.]+)\.(price|retries|timeout|api_key_env))(\.|$)"
)


def load_results(
    *filters: str,
    everything: bool = False,
    planned: bool = False,
    attempts: bool = False,
    details: bool = True,
    parse: bool = True,
    folder: str | Path = ".",
) -> pd.DataFrame:
    """One row per trial, the latest attempt of each, from the latest sweep.

    Settings that differ between the loaded jobs, such as `model.temperature`, come as further columns.

    Args:
        filters: Each `KEY=VALUE` or `KEY=A,B`, on a column, a config key or `tags.TAG`. They search every sweep.
        everything: Read every sweep.
        planned: Also give trials that were asked for and not run, with the status `not_run`.
        attempts: Give every attempt, not only the latest.
        details: Include `agents` and `evaluations`.
        parse: Give nested cells as dicts and lists, not as JSON text.
        folder: The folder that holds `mlruns/`.
    """
    wanted = parse_filters(filters)
    with closing(Journal.existing(Path(folder, JOURNAL))) as journal, journal.db as db:
        db.execute("BEGIN")
        sweeps = [key for (key,) in db.execute("SELECT id FROM sweeps ORDER BY started")]
        sweeps = (
            [key for key in sweeps if key in wanted.get("sweep_id", sweeps)] if wanted or everything else sweeps[-1:]
        )
        if not sweeps:
            raise InputError(f"no sweep is stored{' that matches' if filters else ' here'}")
        jobs, frame = _jobs(db, sweeps), _trials(db, sweeps, attempts, details)
    keys = pd.MultiIndex.from_frame(frame[["sweep_id", "job_id"]])
    frame["job"] = jobs.index.get_indexer(keys)
    for column, key in FROM_CONFIG.items():
        frame[column] = jobs[key].infer_objects().to_numpy()[frame["job"]]
    for key in wanted.keys() & set(jobs) - set(COLUMNS):
        frame[key] = jobs[key].to_numpy()[frame["job"]]
    tags = frame["tags"]
    if any(key.startswith("tags.") for key in wanted):
        frame["tags"] = _parsed(tags)
    filterable = {*COLUMNS, *jobs} - set(NESTED)
    if planned:
        waiting = frame["due"].astype(bool) & (frame["passed"].notna() | frame["status"].isna())
        frame.loc[waiting, ["status", "passed", "score"]] = "not_run", None, None
    frame = frame[frame["status"].notna()]
    if not everything:  # Leave out trials whose place an edit has given to another.
        frame = frame[frame["position"].notna()]
    if len(sweeps) > 1:  # A trial that several sweeps share is given once, by its latest attempt.
        of_jobs = {key: words for key, words in wanted.items() if key in jobs or key in (*FROM_CONFIG, *FROM_MEMBER)}
        frame = select(frame, of_jobs, filterable)
        by_age = frame.sort_values("record", kind="stable", na_position="first")
        frame = by_age.drop_duplicates(["trial_id", "record"] if attempts else "trial_id", keep="last").sort_index()
    frame = select(frame, wanted, filterable)
    if filters and frame.empty:
        raise InputError(f"no trial matches {' '.join(filters)}")
    frame["tags"] = tags[frame.index]
    for name in set(NESTED) & set(frame) if parse else ():
        frame[name] = _parsed(frame[name])
    used = jobs.iloc[frame["job"].unique()]
    settings = {key: jobs[key].infer_objects().to_numpy()[frame["job"]] for key in _differing(used)}
    return frame[[column for column in COLUMNS if column in frame]].assign(**settings).reset_index(drop=True)


def _parsed(texts: "pd.Series[str]") -> "pd.Series[Any]":
    return pd.Series(json.loads(f"[{','.join(texts.tolist())}]"), texts.index, dtype=object)


def _jobs(db: sqlite3.Connection, sweeps: Sequence[str]) -> pd.DataFrame:
    query = "SELECT sweep_id, id, params FROM jobs WHERE sweep_id = ?"
    rows = [row for sweep in sweeps for row in db.execute(query, (sweep,))]
    index = pd.MultiIndex.from_tuples([row[:2] for row in rows], names=["sweep_id", "job_id"])
    return pd.DataFrame([json.loads(row[2]) for row in rows], index, dtype=object)


def _trials(db: sqlite3.Connection, sweeps: Sequence[str], attempts: bool, details: bool) -> pd.DataFrame:
    names = [c for c in COLUMNS if c not in FROM_CONFIG and (details or c not in ("agents", "evaluations"))]
    selected = [f"m.{name}" if name in FROM_MEMBER else f"r.{name.replace('record', 'seq')}" for name in names]
    query = f"""SELECT {", ".join(selected)}, m.due, m.position FROM members m
        LEFT JOIN records r ON {"r.trial_id = m.trial_id" if attempts else "r.seq = m.record"} WHERE m.sweep_id = ?"""
    rows = (row for sweep in sweeps for row in sorted(db.execute(query, (sweep,)), key=lambda row: row[-1] or 0))
    frame = pd.DataFrame(rows, columns=[*names, "due", "position"])
    for name in set(NESTED) & set(names):
        empty = "{}" if name == "agents" else "[]"
        frame[name] = frame[name].astype("str").fillna(empty)
    numbers = dict.fromkeys((*COUNTS, "record"), "Int64") | dict.fromkeys(MEASURES, "float64")
    return frame.astype(numbers | {"passed": "boolean", "status": "str"})


def _differing(jobs: pd.DataFrame) -> list[str]:
    """The settings that tell jobs apart where their topology, framework and model do not."""
    keys = [key for key in jobs.columns if key not in FROM_CONFIG.values() and not NO_CONDITION.match(key)]
    text = jobs.where(jobs.notna(), None).map(str)
    named = text.groupby(["topology.name", "framework.name", "model.id"])
    # A topology's own fields are part of what its name stands for, unless they vary under that name.
    owned = ("topology.", "framework.", "model.")
    return [
        key for key in keys if text[key].nunique() > 1 and (not key.startswith(owned) or named[key].nunique().max() > 1)
    ]
