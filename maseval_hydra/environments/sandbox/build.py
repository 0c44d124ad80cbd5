"""Builds the guest into machine code once, and keeps it in the user's cache."""

import hashlib
import platform
import subprocess
import sys
import tempfile
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path
from wasmtime import Engine, WasmtimeError
from wasmtime.component import Component

WORLD = """package maseval:sandbox;
world sandbox {
  import host: func(request: string) -> string;
  export serve: func(request: string) -> string;
}
"""


def load(engine: Engine) -> Component:
    sources = {name: Path(__file__).with_name(name).read_bytes() for name in ("guest.py", "modules.py", "wire.py")}
    sources["world.wit"] = WORLD.encode()
    key = repr((sources, version("componentize-py"), version("wasmtime"), sys.platform, platform.machine()))
    folder = user_cache_path("maseval-hydra", ensure_exists=True)
    path = folder / f"sandbox-{hashlib.sha256(key.encode()).hexdigest()[:16]}.cwasm"
    with FileLock(path.with_suffix(".lock")):
        # This fails if the file is absent, cut short, or made for another processor.
        with suppress(WasmtimeError):
            return Component.deserialize_file(engine, str(path))
        print("Building the Python sandbox. This is done once, and takes about a minute.", file=sys.stderr)
        with tempfile.TemporaryDirectory(dir=folder) as scratch:
            _build(engine, sources, Path(scratch)).replace(path)
        return Component.deserialize_file(engine, str(path))


def _build(engine: Engine, sources: dict[str, bytes], folder: Path) -> Path:
    for name, source in sources.items():
        (folder / name).write_bytes(source)
    command = [sys.executable, "-c", "from componentize_py import script; script()"]
    arguments = ["-d", "world.wit", "-w", "sandbox", "componentize", "guest", "-o", "guest.wasm"]
    done = subprocess.run(command + arguments, cwd=folder, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"componentize-py could not build the sandbox: {done.stderr[-2000:]}")
    compiled = folder / "guest.cwasm"
    compiled.write_bytes(Component.from_file(engine, folder / "guest.wasm").serialize())
    return compiled
