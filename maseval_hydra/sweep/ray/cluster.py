"""Connect to the user's Ray cluster, or start a local one that speaks to nobody else."""

import importlib.util
import os
import socket
import tempfile
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from maseval_hydra import runtime
from maseval_hydra.errors import InputError, explain
from maseval_hydra.sweep.checks import missing_extra

QUIET: dict[str, Any] = {"log_to_driver": False, "logging_level": "ERROR"}
TOKEN = os.urandom(32).hex()  # Without one, Ray makes its own and says so on the terminal.


def connect(address: str | None) -> None:
    if not importlib.util.find_spec("ray"):
        raise missing_extra("executor=ray", "ray")
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    if not address:
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # Despite its name: stay on 127.0.0.1.
    from unittest.mock import patch

    import ray

    if ray.is_initialized():
        return
    try:
        if address:
            _knock(address)
            ray.init(address, **QUIET)
        else:
            # Without this file in its home folder, Ray asks the cloud's metadata address which cloud it is in.
            home = tempfile.TemporaryDirectory(prefix="maseval-hydra-ray-")
            runtime.at_sweep_end(home.cleanup)
            Path(home.name, "ray_bootstrap_config.yaml").write_text("{}")
            with patch.dict(os.environ, HOME=home.name, RAY_USAGE_STATS_ENABLED="0", RAY_AUTH_TOKEN=TOKEN):
                ray.init("local", include_dashboard=False, object_store_memory=2**28, **QUIET)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"cannot use Ray at {address or 'this machine'}: {explain(error)}") from error
    runtime.at_sweep_end(ray.shutdown)


def _knock(address: str) -> None:
    """Ray itself would try a wrong address for minutes."""
    url = urlsplit(address if "://" in address else f"//{address}")
    if url.port:
        socket.create_connection((url.hostname, url.port), timeout=10).close()
