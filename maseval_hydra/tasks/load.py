"""From a `tasks` config to checked tasks."""

import gc
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from maseval_hydra.config import TaskSelection
from maseval_hydra.errors import InputError, unknown
from maseval_hydra.identity import digest
from maseval_hydra.plugins import locate
from maseval_hydra.tasks.files import DOCUMENTS, fetch, parse, suffix, verify
from maseval_hydra.tasks.readers import reader_for, table
from maseval_hydra.tasks.subsets import FULL, choose, in_split
from maseval_hydra.tasks.tables import TABLES
from maseval_hydra.tasks.task import Task
from maseval_hydra.tasks.values import TOO_DEEP, settle

Row = tuple[str, Any, Mapping[str, str]]
"""A task's place, its fields, and what its format calls them."""
SUFFIXES = DOCUMENTS + TABLES
WORD = re.compile(r"\w+")


def load_tasks(selection: TaskSelection, check: Callable[[Task], Iterable[str]] = lambda task: ()) -> list[Task]:
    """The chosen tasks. `check` words the faults that only higher layers can see; all are raised as one InputError.

    Every task is validated. `check` costs more, and sees only the chosen ones unless there is a fault anyway.
    """
    faults: list[str] = []
    files: list[Path] = []
    if selection.path:
        source = _source(selection.path, selection.checksum)
        files = _files(source, selection.split)
        rows = _read(files, source, selection.columns, faults)
    else:
        rows = _made(selection)
    gc.disable()  # Nothing made here is circular garbage, and on a large file the search for it is costly.
    try:
        tasks, places = _validated(rows, faults)
    finally:
        gc.enable()
    if not faults:
        if not tasks:
            raise InputError(f"{selection.path or selection.loader}: it holds no tasks")
        if files and selection.split:
            tasks = in_split(tasks, selection.split, [_stem(file) for file in files])
        tasks = choose(tasks, selection)
    faults += [f"{places[id(task)]}: {fault}" for task in tasks for fault in check(task)]
    if faults:
        raise InputError.listing(sorted(faults, key=_position))
    return tasks


def _made(selection: TaskSelection) -> Iterator[Row]:
    if not selection.loader:
        raise InputError("no tasks are set; choose a benchmark with tasks=NAME, or give tasks.path")
    for number, fields in enumerate(locate(selection.loader)(selection.split), 1):
        yield f"{selection.loader}, task {number}", fields, {}


def _source(given: str, checksum: str | None) -> Path:
    if given.lower().startswith(("http://", "https://")):
        return fetch(given, checksum)
    path = Path(given).expanduser()
    if not path.exists():
        beside = [str(file) for file in path.parent.glob("*") if file.is_dir() or suffix(file) in SUFFIXES]
        raise InputError(f"tasks.path: {unknown('file', str(path), beside)}")
    if checksum and path.is_dir():
        raise InputError(f"tasks.checksum is for one file, and {path} is a folder")
    verify(path, checksum, given)
    return path


def _files(source: Path, split: str | None) -> list[Path]:
    """In a folder, the files named after the split where there are any, else all."""
    if not source.is_dir():
        if suffix(source) not in SUFFIXES:
            raise InputError(f"{source}: save it as one of {', '.join(SUFFIXES)}")
        if (_stem(source), split) == ("sample", FULL):
            raise InputError(
                f"{source} is the sample; for tasks.split=full, set tasks.path to the full file or its folder"
            )
        return [source]
    files = sorted(file for file in source.iterdir() if suffix(file) in SUFFIXES and not file.name.startswith("."))
    if not split and {"sample", FULL} <= set(map(_stem, files)):
        split = "sample"
    return [file for file in files if _stem(file) == split] or files


def _stem(path: Path) -> str:
    return path.name.partition(".")[0]


def _read(files: list[Path], source: Path, columns: dict[str, str], faults: list[str]) -> Iterator[Row]:
    """In a folder, a file that has the shape of no format is passed over."""
    for path in files:
        try:
            if suffix(path) in TABLES:
                if path == source or table.holds_tasks(path, columns):
                    yield from ((f"{path}, {at}", fields, {}) for at, fields in table.read(path, columns, faults))
            elif reader := reader_for(data := parse(path, faults)):
                names = getattr(reader, "NAMES", {})
                yield from ((f"{path}, {at}", fields, names) for at, fields in reader.read(data, path))
            elif path == source and data:
                faults.append(f"{path}: found no task; each needs a `prompt` and `evaluators` (see docs/tasks.md)")
        except InputError as error:
            faults += str(error).split("\n  ")[1:] or [str(error)]
        except RecursionError:
            faults.append(f"{path}: {TOO_DEEP}")


def _validated(rows: Iterable[Row], faults: list[str]) -> tuple[list[Task], dict[int, str]]:
    tasks, places = [], {}
    first: dict[str, str] = {}
    for place, given, names in rows:
        if not isinstance(given, dict):
            faults.append(f"{place}: a task is a mapping of fields, not {str(given)[:40]!r}")
            continue
        try:
            fields = {key: value for key, value in settle(given).items() if value is not None}
        except ValueError as error:
            faults.append(f"{place}: {error}")
            continue
        if named := "id" in fields:
            place += f" ({str(fields['id'])[:60]})"
        else:
            fields["id"] = _id_for(fields)
        if (key := str(fields["id"])) in first:
            cause = f"duplicate id, first used in {first[key]}" if named else f"it repeats {first[key]}"
            faults.append(f"{place}: {cause}; remove one, or give each an id of its own")
        first.setdefault(key, place)
        if task := _task(fields, place, names, faults):
            tasks.append(task)
            places[id(task)] = place
    return tasks, places


def _id_for(fields: dict[str, Any]) -> str:
    """From what the system sees, so that it outlasts a change of order, tags or evaluators."""
    words = "-".join(WORD.findall(str(fields.get("prompt"))[:60].lower()))[:16].strip("-")
    seen = [fields.get(key) or None for key in ("prompt", "tools", "environment", "persona")]
    return f"{words or 'task'}-{digest(*seen)[:12]}"


def _task(fields: dict[str, Any], place: str, names: Mapping[str, str], faults: list[str]) -> Task | None:
    """For a faulty task, a stand-in with its tools and evaluators, so that their faults are listed too."""
    try:
        return Task.model_validate(fields)
    except ValidationError as error:
        faults += dict.fromkeys(f"{place}: {_worded(fault, names)}" for fault in error.errors() if not _follows(fault))
    try:
        return Task(id="?", prompt="?", **{k: fields[k] for k in ("tools", "environment", "evaluators") if k in fields})
    except ValidationError:
        return None


def _follows(fault: Any) -> bool:
    """Pydantic also calls a list too short when its only item is faulty."""
    return bool(fault["type"] == "too_short" and fault["input"])


def _worded(fault: Any, names: Mapping[str, str]) -> str:
    field, *inner = fault["loc"]
    name = ".".join([names.get(field, field), *map(str, inner)])
    if fault["type"] == "extra_forbidden":
        return f"{name}: unknown field" if inner else unknown("field", field, Task.model_fields)
    if not inner and fault["type"] in ("missing", "too_short", "string_pattern_mismatch"):
        return f"it has no `{name}`"
    if fault["type"] in ("tuple_type", "dict_type", "model_type", "string_type"):
        shape = {"tuple_type": "a list", "string_type": "text"}.get(fault["type"], "a mapping, as in {key: value}")
        return f"{name} must be {shape}, not {str(fault['input'])[:40]!r}"
    return f"{name}: {fault['msg'].removeprefix('Value error, ')}"


def _position(fault: str) -> tuple[str, int]:
    found = re.match(r"(.*?), \w+ (\d+)", fault)
    return (found[1], int(found[2])) if found else (fault, 0)
