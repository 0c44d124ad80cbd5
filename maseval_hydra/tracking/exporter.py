"""The sweep's handle on the separate process that copies the journal to MLflow."""

import json
import os
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from maseval_hydra.terminal import count, tell


class Exporter:
    def __init__(self, journal: Path, uri: str | None) -> None:
        """Start the process, so that it loads while the sweep is planned. It writes nothing before `follow`."""
        # With -P, and without the working folder in PYTHONPATH, a user's email.py cannot stand in for a library's.
        folders = os.environ.get("PYTHONPATH", "").split(os.pathsep)
        path = os.pathsep.join(folder for folder in folders if Path(folder).resolve() != Path.cwd())
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "maseval_hydra.tracking.mlflow.process"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            bufsize=0,
            env=os.environ | {"PYTHONPATH": path},
            start_new_session=True,
        )
        self._send([str(journal), uri])

    def follow(self, sweep_id: str | None) -> None:
        """Copy this sweep as the journal receives it, and whatever else the store lacks."""
        self._send(sweep_id)

    def finish(self) -> str | None:
        """Wait until all is copied. Returns what went wrong, if anything did."""
        self._send("finish")
        assert self.process.stdout
        if not (line := self.process.stdout.readline()):
            return f"the process that writes to it ended with status {self.process.wait()}"
        failure, lacked = json.loads(line)
        if lacked and not failure:
            what = " and ".join(count(number, noun) for noun, number in lacked.items())
            tell(f"MLflow lacked {what}; filled in from the journal.")
        return str(failure) if failure else None

    def close(self) -> None:
        """End the process at once, if it still runs."""
        with self.process:
            self.process.kill()

    def _send(self, message: object) -> None:
        assert self.process.stdin
        with suppress(OSError):  # `finish` reports a process that has ended.
            self.process.stdin.write(json.dumps(message).encode() + b"\n")
