"""The process that `Exporter` starts. It reads three lines: where to copy, the sweep to follow, and when to finish."""

import json
import os
import sys
import threading
from collections import Counter
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from maseval_hydra.secrets import MASK, url_secrets
from maseval_hydra.tracking.journal import Journal
from maseval_hydra.tracking.mlflow import sqlite
from maseval_hydra.tracking.mlflow.copier import Copier
from maseval_hydra.tracking.mlflow.store import Store, database_of, located

RETRY = 30
MAX_CAUSE = 300


def main() -> None:
    reply, sys.stdout = sys.stdout, sys.stderr  # MLflow prints.
    orders: SimpleQueue[Any] = SimpleQueue()
    finishing = threading.Event()
    threading.Thread(target=listen, args=(orders, finishing), daemon=True).start()
    path, given = orders.get()
    uri = located(given, Path(path))
    if not (database := database_of(uri)) or not (database.exists() or sqlite.cached_schema().exists()):
        with suppress(ImportError):  # It will be needed, and loads while the sweep is planned.
            import mlflow  # noqa: F401
    sweep_id, failure = orders.get(), None
    lacked: Counter[str] = Counter()
    while True:
        last_try = finishing.is_set()
        try:
            Copier(Journal(Path(path)), open_store(uri), uri, sweep_id, lacked).copy_all(finishing)
            break
        except Exception as error:
            if last_try:
                failure = cause(error, uri)
                break
            finishing.wait(RETRY)
    print(json.dumps([failure, +lacked]), file=reply, flush=True)
    os._exit(0)


def listen(orders: SimpleQueue[Any], finishing: threading.Event) -> None:
    """The input ends when the command does, however it ends, and so does this process."""
    for number, line in enumerate(sys.stdin):
        orders.put(json.loads(line))
        if number == 2:
            finishing.set()
    os._exit(1)


def open_store(uri: str) -> Store:
    if (database := database_of(uri)) and (store := sqlite.SqliteStore(database)).has_known_schema():
        return store
    from maseval_hydra.tracking.mlflow.client import ClientStore

    return ClientStore(uri)


def cause(error: BaseException, uri: str) -> str:
    """The store and the innermost error, which is the one that says what happened, in one line."""
    while inner := error.__cause__ or (None if error.__suppress_context__ else error.__context__):
        error = inner
    text = f"{uri}: {' '.join(str(getattr(error, 'strerror', None) or error).split()) or type(error).__name__}"
    for secret in url_secrets(uri):
        text = text.replace(secret, MASK)
    return text[: len(uri) + MAX_CAUSE]


if __name__ == "__main__":
    main()
