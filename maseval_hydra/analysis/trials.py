"""A table of trials, split into conditions and totalled by task."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from maseval_hydra.analysis.statistics import Floats
from maseval_hydra.errors import InputError, unknown
from maseval_hydra.tracking.filters import cells
from maseval_hydra.tracking.results import COLUMNS, COUNTS, MEASURES

Ints = NDArray[np.int64]
Settings = dict[str, Any]

FACTORS = ("topology", "framework", "model")


@dataclass(frozen=True)
class Tally:
    """Some trials, with one entry for each of their tasks. A mean is over graded trials, and NaN when unknown."""

    rows: Ints
    task: Ints
    unit: Ints
    version: Ints
    trials: Floats
    graded: Floats
    passes: Floats
    rate: Floats
    score: Floats
    cost: Floats
    tokens: Floats


def by_unit(values: Floats, units: Ints) -> Floats:
    """The mean of each cluster's tasks, leaving out what is unknown."""
    known = ~np.isnan(values)
    sizes = np.bincount(units[known])
    return np.bincount(units[known], values[known])[sizes > 0] / sizes[sizes > 0]


class Trials:
    """A frame's columns as arrays, which are far quicker than `groupby` on the small tables that end most runs."""

    def __init__(self, frame: pd.DataFrame, cluster: str | None = None) -> None:
        self.frame = frame
        self.task, self.task_ids = pd.factorize(frame["task_id"].astype(str), sort=True)
        self.numbers = {
            name: frame[name].to_numpy(float, na_value=np.nan) if name in frame else np.full(len(frame), np.nan)
            for name in ("passed", *MEASURES, *COUNTS)
        }
        self.graded = ~np.isnan(self.numbers["passed"])
        self.status = cells(self.frame, "status")
        self.version = self.codes("task_hash", "grading_id")
        self.unit = self._clusters(cluster) if cluster else np.arange(len(self.task_ids))

    def codes(self, *names: str) -> Ints:
        """A number for each row, the same where these columns are the same."""
        codes = np.zeros(len(self.frame), dtype=np.int64)
        for name in names:
            if name in self.frame:
                column = self.frame[name].map(_plain) if self.frame[name].dtype == object else self.frame[name]
                own, values = pd.factorize(column, use_na_sentinel=False)
                codes = pd.factorize(codes * len(values) + own)[0]
        return codes

    def _clusters(self, tag: str) -> Ints:
        """A number for each task. One without the tag stands alone."""
        tags = [cell if isinstance(cell, dict) else {} for cell in cells(self.frame, "tags")]
        values = [own.get(tag, cell) for own, cell in zip(tags, cells(self.frame, tag), strict=True)]
        named: dict[Any, Any] = {
            task: _plain(value) for task, value in zip(self.task, values, strict=True) if value is not None
        }
        if not named:
            raise InputError("--cluster: " + unknown("tag", tag, {name for each in tags for name in each}))
        codes = pd.factorize(pd.Series([named.get(task) for task in range(len(self.task_ids))], dtype=object))[0]
        return np.where(codes < 0, codes.max() + 1 + np.arange(len(codes)), codes)

    def setting_names(self, asked: list[str]) -> list[str]:
        """The columns that make up a condition. In anyone's table, a column of notes or timings is not one."""
        names = [name for name in self.frame if name in FACTORS or name in asked]
        further = [str(name) for name in self.frame if name not in COLUMNS and name not in names]

        def distinct(*columns: Any) -> int:
            return int(self.codes(*columns).max()) + 1

        ours = "job_id" in self.frame and self.frame["job_id"].notna().all()
        for name in sorted(further, key=distinct):
            if ours:
                is_setting = distinct("job_id", name) == distinct("job_id")
            else:
                tells_apart = distinct("task_id", "seed", *names, name) > distinct("task_id", "seed", *names)
                is_setting = tells_apart and distinct(name) * len(self.task_ids) <= 2 * len(self.frame)
            if is_setting:
                names.append(name)
        return [name for name in FACTORS if name in names] + sorted(set(map(str, names)) - set(FACTORS))

    def namesakes(self, names: list[str]) -> NDArray[np.bool_]:
        """The rows of different tasks that share an id, as when one sweep's jobs read two task files."""
        slot = ("sweep_id", *names, "seed", "task_id")
        slots, clash = self.codes(*slot), np.ones(len(self.frame), dtype=bool)
        for name in ("task_hash", "job_id"):
            kinds = np.bincount(slots[np.unique(self.codes(*slot, name), return_index=True)[1]])
            clash &= kinds[slots] > 1
        return np.isin(self.task, self.task[clash])

    def latest(self, names: list[str]) -> tuple[Ints, int]:
        """The rows that count, and how many other trials they replace.

        Each condition, task and seed counts once, and a condition counts one version of each task: the latest.
        """
        newest_first = np.argsort(np.nan_to_num(self.numbers["finished"]), kind="stable")[::-1]
        rows = newest_first[np.sort(np.unique(self.codes(*names, "task_id", "seed")[newest_first], True)[1])]
        cell, graded = self.codes(*names, "task_id"), rows[self.graded[rows]]
        seen, first = np.unique(cell[graded], return_index=True)
        current = np.zeros(len(cell), dtype=np.int64)
        current[seen] = self.version[graded[first]]
        rows = np.sort(rows[~self.graded[rows] | (self.version[rows] == current[cell[rows]])])
        # A trial that two sweeps share is not a second trial.
        every = self.codes(*names, "task_id", "seed", "trial_id").max() + 1 if "trial_id" in self.frame else len(cell)
        return rows, int(every) - len(rows)

    def groups(self, names: list[str], rows: Ints) -> list[tuple[Settings, Tally]]:
        codes = self.codes(*names)[rows]
        order = np.argsort(codes, kind="stable")
        parts = np.split(rows[order], np.flatnonzero(np.diff(codes[order])) + 1)
        columns = {name: cells(self.frame, name) for name in names}
        return [({name: _plain(columns[name][part[0]]) for name in names}, self._tally(part)) for part in parts]

    def _tally(self, rows: Ints) -> Tally:
        task, place = np.unique(self.task[rows], return_inverse=True)
        done, done_place = rows[self.graded[rows]], place[self.graded[rows]]
        version = np.full(len(task), -1)
        version[done_place] = self.version[done]
        graded = np.bincount(done_place, minlength=len(task)).astype(float)

        def total(*names: str) -> Floats:
            return np.bincount(done_place, sum(self.numbers[name][done] for name in names), len(task)).astype(float)

        divisor = np.where(graded > 0, graded, np.nan)
        return Tally(
            rows=rows,
            task=task,
            unit=self.unit[task],
            version=version,
            trials=np.bincount(place).astype(float),
            graded=graded,
            passes=total("passed"),
            rate=total("passed") / divisor,
            score=total("score") / divisor,
            cost=total("cost_usd") / divisor,
            tokens=total("input_tokens", "output_tokens") / divisor,
        )

    def total(self, name: str, rows: Ints) -> float | None:
        """The sum over graded and ungraded trials alike, or None if a trial that did any work has no figure."""
        values = self.numbers[name][rows]
        worked = self.graded[rows] | (self.numbers["model_calls"][rows] > 0)
        return None if np.isnan(values).all() or np.isnan(values[worked]).any() else float(np.nansum(values))


def _plain(cell: Any) -> Any:
    """A cell as a hashable JSON value. pandas turns 3 into 3.0 in a column with gaps."""
    if isinstance(cell, np.generic | np.ndarray):
        cell = cell.tolist()
    if isinstance(cell, float):
        return None if np.isnan(cell) else int(cell) if cell.is_integer() else cell
    if cell is None or isinstance(cell, str | int):
        return cell
    return json.dumps(cell, sort_keys=True, default=str)
