"""Gets a local model's files: downloads them, checks that they fit, and quantises them once."""

import gc
import hashlib
import shutil
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import platformdirs
import psutil
from filelock import FileLock
from tqdm import tqdm

from maseval_hydra.errors import InputError, explain
from maseval_hydra.models.local.quantise import quantise, tensors

GB = 1e9
FILES: dict[str, Any] = {"allow_patterns": ["*.safetensors", "*.json", "*.jinja"], "ignore_patterns": ["*/*"]}
QUANTISED_SHARE = 0.3  # of the 16-bit weights' size
PROMPT_CACHE, ONE_CALL = 3 * GB, 1 * GB
CGROUPS = Path("/sys/fs/cgroup")
MEMBERSHIP = Path("/proc/self/cgroup")


class NoBar(tqdm):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options | {"disable": True})


def free_memory() -> int:
    """psutil sees the whole machine, so a container's or batch job's limit is read too."""
    free = [psutil.virtual_memory().available]
    for line in MEMBERSHIP.read_text().splitlines() if MEMBERSHIP.exists() else []:
        _, controller, group = line.split(":", 2)
        name, used = ("memory.limit_in_bytes", "total_rss") if controller else ("memory.max", "anon")
        for folder in (Path(group), *Path(group).parents):
            at = CGROUPS / controller / folder.relative_to("/")
            with suppress(OSError, ValueError):  # No limit is set there.
                stat = (at / "memory.stat").read_text().split()
                free.append(int((at / name).read_text()) - int(stat[stat.index(used) + 1]))
    return int(min(free))


def check_memory(name: str, quantised_size: float) -> None:
    needed = 2.6 * quantised_size + PROMPT_CACHE + ONE_CALL  # mistralrs holds the weights in two layouts.
    if (free := free_memory()) < needed:
        raise InputError(
            f"{name} needs {needed / GB:.1f} GB of memory and {free / GB:.1f} GB is free; "
            "free some, or use a hosted model or model=reference"
        )


def check_disk(name: str, folder: Path, needed: float, variable: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if (free := shutil.disk_usage(folder).free) < needed:
        raise InputError(
            f"{name} needs {needed / GB:.1f} GB of disk in {folder} and {free / GB:.1f} GB is free; "
            f"free some, or set {variable} to a folder on another disk"
        )


def download(name: str, tell: Callable[[str], None]) -> Path:
    from huggingface_hub import constants, snapshot_download

    try:
        files = snapshot_download(name, dry_run=True, tqdm_class=NoBar, **FILES)
        check_memory(name, QUANTISED_SHARE * sum(file.file_size for file in files))
        if size := sum(file.file_size for file in files if file.will_download):
            check_disk(name, Path(constants.HF_HUB_CACHE), size, "HF_HOME")
            tell(f"Downloading {name} ({size / GB:.1f} GB) from {constants.ENDPOINT} to {constants.HF_HUB_CACHE}")
        folder = Path(snapshot_download(name, **FILES))
        gc.collect()  # The hub leaves its progress bars open, and they would be drawn over the next lines.
        return folder
    except InputError:
        raise
    except Exception as error:  # The hub's errors and its HTTP client's share no base class.
        raise InputError(
            f"{name} is no folder and could not be fetched from {constants.ENDPOINT} "
            f"({explain(error.__cause__ or error).splitlines()[0]}); check the name and the connection, "
            "or use model=reference"
        ) from error


def originals(name: str, tell: Callable[[str], None]) -> Path:
    if Path(name).expanduser().is_dir():
        return Path(name).expanduser()
    from huggingface_hub import snapshot_download

    with suppress(OSError, ValueError):  # Not in the hub's cache, or only in part.
        return Path(snapshot_download(name, local_files_only=True, **FILES))
    return download(name, tell)


def cache_key(name: str) -> str:
    """A folder's key follows its files, so that weights trained further are never served from the old copy."""
    folder = Path(name).expanduser().resolve()
    files = sorted(file for pattern in FILES["allow_patterns"] for file in folder.glob(pattern))
    stamp = [(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files] or name
    return f"{folder.name}-{hashlib.sha256(repr(stamp).encode()).hexdigest()[:12]}"


def convert(name: str, source: Path, target: Path, tell: Callable[[str], None]) -> None:
    try:
        weights = list(tensors(source))
    except ValueError as error:
        raise InputError(f"{source}: {error}; fetch the model again, with 16-bit or 32-bit weights") from error
    if not weights or not all((source / file).exists() for file in ("config.json", "tokenizer.json")):
        raise InputError(f"{source} is no model: it needs config.json, tokenizer.json and *.safetensors")
    size = QUANTISED_SHARE * 2 * sum(tensor.size for tensor in weights)
    check_memory(name, size)
    staging = target.with_name(f"{target.name}.partial")
    shutil.rmtree(staging, ignore_errors=True)
    check_disk(name, target.parent, size, "XDG_CACHE_HOME")
    tell(f"Quantising {name}, once ({size / GB:.1f} GB in {target})")
    staging.mkdir()
    quantise(weights, staging)
    for file in (*source.glob("*.json"), *source.glob("*.jinja")):
        if "safetensors" not in file.name:
            shutil.copyfile(file, staging / file.name)
    staging.rename(target)


def quantised(name: str, tell: Callable[[str], None]) -> Path:
    """The folder to load. Once it exists, neither the hub nor the original weights are needed."""
    target = Path(platformdirs.user_cache_dir("maseval-hydra")) / "models" / cache_key(name)
    try:
        if not target.exists():
            source = originals(name, tell)
            target.parent.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{target}.lock"):
                if not target.exists():
                    convert(name, source, target, tell)
    except OSError as error:
        raise InputError(f"cannot store {name}: {error}; set XDG_CACHE_HOME to a folder you can write to") from error
    check_memory(name, sum(file.stat().st_size for file in target.iterdir()))
    return target
