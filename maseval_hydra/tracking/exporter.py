"""The sweep's handle on the separate process that copies the journal to MLflow."""

from pathlib import Path


class Exporter:
    def __init__(self, journal: Path, uri: str | None) -> None:
        """Start the process, so that MLflow loads while the sweep is planned. It writes nothing before `follow`."""

    def follow(self, sweep_id: str) -> None:
        """Copy this sweep as the journal receives it, and whatever else the store lacks."""

    def finish(self) -> str | None:
        """Wait until all is copied. Returns what went wrong, if anything did."""
        return "the exporter is not written yet"

    def close(self) -> None:
        """End the process at once, if it still runs."""
