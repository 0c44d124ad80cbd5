"""What travels to a worker, which shares no disk with the driver: the user's code, and the keys of the models."""

import inspect
import os
import shlex
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from maseval_hydra.config import ModelConfig
from maseval_hydra.identity import is_local, local_sources
from maseval_hydra.plugins import locate
from maseval_hydra.sweep.executors import Needs


@dataclass(frozen=True)
class Luggage:
    files: dict[str, bytes]
    """Python files, by their path from the folder that they are imported from."""
    typed_in: dict[str, Any]
    """What was defined in a notebook or the main script. Ray pickles these by value."""
    variables: dict[str, str]

    @classmethod
    def pack(cls, needs: Needs) -> "Luggage":
        found = {target: locate(target) for target in needs.targets}
        typed_in = {
            name.split(".")[1]: locate(".".join(name.split(".")[:2])) for name in found if name.startswith("__main__.")
        }
        scripts = [Path(inspect.getfile(thing)) for name, thing in found.items() if not name.startswith("__main__.")]
        scripts += [
            Path(word) for world in needs.worlds for word in (world, *shlex.split(world)) if Path(word).is_file()
        ]
        roots = sorted((Path(folder).resolve() for folder in sys.path), key=lambda root: root != Path.cwd())
        files = {
            str(file.relative_to(root)): file.read_bytes()
            for script in scripts
            for file in filter(is_local, local_sources(script))
            if (root := next(filter(file.is_relative_to, roots), None))
        }
        return cls(files, typed_in, {name: os.environ[name] for model in needs.models for name in _variables(model)})

    def unpack(self) -> tempfile.TemporaryDirectory[str]:
        folder = tempfile.TemporaryDirectory(prefix="maseval-hydra-worker-")
        os.chdir(folder.name)
        sys.path.append(folder.name)
        for name, source in self.files.items():
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(source)
        vars(sys.modules["__main__"]).update(self.typed_in)
        os.environ.update(self.variables)
        return folder


def _variables(model: ModelConfig) -> list[str]:
    """A provider's variables start with its name, as `AZURE_API_KEY` and `AZURE_API_VERSION` do."""
    prefix = model.provider.upper() + "_"
    also = {model.api_key_env, "GOOGLE_API_KEY" if model.provider == "gemini" else None}
    return [name for name in os.environ if name.startswith(prefix) or name in also]
