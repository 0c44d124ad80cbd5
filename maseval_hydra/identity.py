"""Hashes that say whether two things are the same: of data, and of the user's own code."""

import ast
import hashlib
import importlib.util
import inspect
import json
import os
import site
import struct
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from pydantic import BaseModel

from maseval_hydra.plugins import locate

_LIBRARIES = (sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages(), Path(__file__).parent)
LIBRARIES = tuple(f"{way}{os.sep}" for folder in _LIBRARIES for way in (folder, os.path.realpath(str(folder))))
_imported_at: dict[Path, int] = {}


def _plain(value: Any) -> Any:
    return value.model_dump(exclude_defaults=True) if isinstance(value, BaseModel) else str(value)


_canonical = json.JSONEncoder(sort_keys=True, default=_plain).encode


def digest(*parts: Any) -> str:
    """32 hex digits. A field at its default is left out, so adding one to a schema keeps stored identities."""
    return hashlib.sha256(_canonical(parts).encode()).hexdigest()[:32]


def code_of(data: Any) -> list[str]:
    """A hash for each piece of the user's code that this data names."""
    return list(map(_target_hash, targets_in(data)))


def targets_in(data: Any) -> Iterator[str]:
    """Each `_target_`, at any depth, that is not ours."""
    if isinstance(data, dict):
        if isinstance(target := data.get("_target_"), str) and not target.startswith("maseval_hydra."):
            yield target
        data = [data[key] for key in sorted(data)]
    for item in data:
        if isinstance(item, dict | list | tuple):
            yield from targets_in(item)


def _target_hash(target: str) -> str:
    found = locate(target)
    module = inspect.getmodule(found)
    file = getattr(module, "__file__", None)
    # Keyed by the loaded object: a file edited after import must not lend its hash to the old code still running.
    return _loaded_hash(found, Path(file)) if file else digest(list(_compiled(found, set())))


@cache
def _loaded_hash(loaded: Any, file: Path) -> str:
    _imported_at.update({path: path.stat().st_mtime_ns for path in local_sources(file) if is_local(path)})
    return source_hash(file)


def forget_edited_modules() -> None:
    """In a notebook, an edit made after an import must reach the next run, so the user's modules are imported anew."""
    folder = str(Path.cwd())
    files = {name: vars(m).get("__file__") for name, m in list(sys.modules.items()) if isinstance(m, ModuleType)}
    own = {name: Path(str(file)) for name, file in files.items() if name != "__main__" and str(file).endswith(".py")}
    own = {
        name: file
        for name, file in own.items()
        if file in _imported_at or (str(file).startswith(folder) and is_local(file))
    }
    if any(map(_is_edited, own.values())):
        for name, file in own.items():
            del sys.modules[name]
            _imported_at.pop(file, None)
            Path(importlib.util.cache_from_source(str(file))).unlink(missing_ok=True)  # It keeps time in whole seconds.


def _is_edited(file: Path) -> bool:
    """Since we hashed it; or, before that, since Python compiled it, which stamps the source's time and size."""
    with suppress(OSError):
        now = file.stat()
        if file in _imported_at:
            return now.st_mtime_ns != _imported_at[file]
        stamp = Path(importlib.util.cache_from_source(str(file))).read_bytes()[8:16]
        return stamp != struct.pack("<II", int(now.st_mtime), now.st_size)
    return False


def source_hash(file: Path) -> str:
    """Covers the file and the user's own modules that it imports, but not comments, layout or where they lie."""
    return digest(sorted(ast.dump(tree) for tree in local_sources(file).values()))


def local_sources(file: Path) -> dict[Path, ast.Module]:
    trees: dict[Path, ast.Module] = {}
    search, waiting = [str(file.resolve().parent), *sys.path], [file.resolve()]
    while waiting:
        if (path := waiting.pop()) not in trees and path.suffix == ".py":
            trees[path] = ast.parse(importlib.util.decode_source(path.read_bytes()))
            waiting += [found for found in _imported(trees[path], path, search) if is_local(found)]
    return trees


def is_local(path: Path) -> bool:
    return not str(path).startswith(LIBRARIES)


def _imported(tree: ast.Module, file: Path, search: list[str]) -> Iterator[Path]:
    for node in ast.walk(tree):
        if isinstance(node, ast.Import | ast.ImportFrom):
            level, module = (node.level, node.module) if isinstance(node, ast.ImportFrom) else (0, None)
            for alias in node.names:
                folders: Any = [str(file.parents[level - 1])] if level else search
                for part in f"{module or ''}.{alias.name}".strip(".").split("."):
                    if not folders or not (spec := PathFinder.find_spec(part, folders)):
                        break
                    if spec.origin:
                        yield Path(spec.origin).resolve()
                    folders = spec.submodule_search_locations


def _compiled(thing: Any, seen: set[int]) -> Iterator[str]:
    """Code typed into a notebook has no file, so its compiled form stands for it, with the globals that it uses."""
    if isinstance(thing, str | bytes | int | float | None):
        yield repr(thing)
    elif id(thing) not in seen:
        seen.add(id(thing))
        parts: list[Any] = []
        if isinstance(thing, list | tuple | dict):
            parts = [*thing, *thing.values()] if isinstance(thing, dict) else list(thing)
        elif isinstance(thing, set | frozenset):
            parts = sorted(thing, key=repr)
        elif isinstance(thing, CodeType):
            parts = [thing.co_code, thing.co_names, thing.co_varnames, thing.co_consts]
        elif isinstance(thing, FunctionType) and thing.__module__ == "__main__":
            parts = [thing.__code__, thing.__defaults__, *map(thing.__globals__.get, _names(thing.__code__))]
        elif isinstance(thing, type) and thing.__module__ == "__main__":
            parts = [*thing.__bases__, *(v for k, v in vars(thing).items() if k != "__firstlineno__")]
        for part in parts:
            yield from _compiled(part, seen)


def _names(code: CodeType) -> list[str]:
    return [*code.co_names, *(name for c in code.co_consts if isinstance(c, CodeType) for name in _names(c))]
