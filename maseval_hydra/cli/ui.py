"""Open MLflow on the results, after filling in whatever its store lacks. It listens on this machine alone."""

import argparse
import logging
import os
import socket
from contextlib import closing, suppress
from pathlib import Path

from maseval_hydra.errors import InputError

HOST, PORT = "127.0.0.1", 5000


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "store",
        nargs="?",
        metavar="tracking.uri=URI",
        help="default: MLFLOW_TRACKING_URI, else the store of the latest sweep",
    )
    parser.add_argument("--port", type=int, help=f"default: {PORT}, or a free one if that is taken")


def main(args: argparse.Namespace) -> int:
    from maseval_hydra.secrets import without_secrets
    from maseval_hydra.terminal import out, plain

    uri = _chosen(args.store)
    if uri.startswith(("http://", "https://")):
        out.print(plain(f"MLflow is at {without_secrets(uri)}"), soft_wrap=True)
        return int(not _fill_in(uri))
    with _listening(args.port) as listener:
        if not _fill_in(uri):
            return 1
        _serve(uri, listener)
    return 0


def _chosen(argument: str | None) -> str:
    from dotenv import load_dotenv

    from maseval_hydra.secrets import MASK, remember_environment
    from maseval_hydra.tracking.journal import JOURNAL, Journal
    from maseval_hydra.tracking.mlflow.store import database_of, located

    load_dotenv(Path(".env"), encoding="utf-8-sig")
    remember_environment()
    if argument and not argument.startswith("tracking.uri="):
        raise InputError("ui takes only tracking.uri=URI and --port; it shows every sweep in the store")
    given = (argument or "").removeprefix("tracking.uri=") or os.environ.get("MLFLOW_TRACKING_URI")
    used = []
    if JOURNAL.exists() or not given:
        with closing(Journal.existing()) as journal:
            stores = journal.db.execute("SELECT store FROM sweeps ORDER BY started DESC")
            used = [located(store, journal.path) for (store,) in stores]
    uri = used[0] if used and not given else located(given, JOURNAL.absolute())
    if uri not in used and (database := database_of(uri)) and not database.exists():
        raise InputError(f"there is no {database}, and no sweep in this folder was written to it")
    if MASK in uri:
        raise InputError(f"{uri} lacks its password; set MLFLOW_TRACKING_URI to the whole address")
    return uri


def _fill_in(uri: str) -> bool:
    from maseval_hydra.terminal import tell
    from maseval_hydra.tracking.exporter import Exporter
    from maseval_hydra.tracking.journal import JOURNAL

    if not JOURNAL.exists():
        return True
    with closing(Exporter(JOURNAL.absolute(), uri)) as exporter:
        exporter.follow(None)
        if failure := exporter.finish():
            tell(f"error: MLflow cannot be brought up to date: {failure}", "red")
    return not failure


def _listening(port: int | None) -> socket.socket:
    try:
        return socket.create_server((HOST, PORT if port is None else port))
    except (OSError, OverflowError) as error:
        if port is None:
            return _listening(0)
        cause = os.strerror(error.errno or 0) if isinstance(error, OSError) else "a port is from 1 to 65535"
        raise InputError(f"--port {port}: {cause}; choose another") from error


def _serve(uri: str, listener: socket.socket) -> None:
    """In this very process, where `mlflow server` would start several that a kill leaves behind."""
    from maseval_hydra.secrets import without_secrets
    from maseval_hydra.terminal import out
    from maseval_hydra.tracking.journal import JOURNAL

    artifacts = str(JOURNAL.absolute().with_name("artifacts"))
    os.environ |= {
        "_MLFLOW_SERVER_FILE_STORE": uri,
        "_MLFLOW_SERVER_ARTIFACT_ROOT": artifacts,
        "MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false",
    }
    logging.disable(logging.ERROR)
    import uvicorn
    from mlflow.server.fastapi_app import app
    from mlflow.server.handlers import initialize_backend_stores
    from mlflow.store.db import utils

    utils.MAX_RETRY_COUNT = 1
    try:
        initialize_backend_stores(uri, uri, artifacts)
    except Exception as error:
        cause = str(error).replace(uri, without_secrets(uri)).partition("\n")[0]
        raise InputError(f"MLflow cannot open {without_secrets(uri)}: {cause}") from error
    out.print(f"MLflow is at http://{HOST}:{listener.getsockname()[1]} (Ctrl-C stops it)")
    with suppress(KeyboardInterrupt):
        uvicorn.Server(uvicorn.Config(app, log_config=None, timeout_graceful_shutdown=1)).run([listener])
