import json
import re
import signal
import socket
import subprocess
import urllib.request
from pathlib import Path

import psutil
import pytest

from maseval_hydra.cli import dispatch
from tests.conftest import COMMAND, command, write_tasks


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "no results in this folder"),
        (["topology=multi"], "only tracking.uri=URI"),
        (["tracking.uri=sqlite:///typo.db"], "no sweep in this folder was written to it"),
        (["tracking.uri=postgresql://me:[redacted]@127.0.0.1/db"], "lacks its password"),
        (["tracking.uri=sqlite:///empty.db", "--port=70000"], "from 1 to 65535"),
    ],
)
def test_mistakes_are_named(arguments, message, capsys):
    Path("empty.db").touch()
    assert dispatch(["ui", *arguments]) == 2
    assert message in capsys.readouterr().err
    assert [path.name for path in Path().iterdir()] == ["empty.db"]


def test_a_port_in_use_is_named(capsys):
    Path("empty.db").touch()
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert dispatch(["ui", "tracking.uri=sqlite:///empty.db", f"--port={taken.getsockname()[1]}"]) == 2
    assert "in use" in capsys.readouterr().err


def test_a_server_is_only_pointed_to(capsys):
    assert dispatch(["ui", "tracking.uri=http://me:pw1@127.0.0.1:5001"]) == 0
    assert capsys.readouterr().out == "MLflow is at http://me:[redacted]@127.0.0.1:5001\n"


@pytest.mark.slow
def test_it_fills_in_the_latest_sweeps_store_and_serves_it_on_loopback():
    task = {"prompt": "6 x 7?", "solution": [{"answer": "42"}]}
    command("model=reference", write_tasks(task), "tracking.uri=sqlite:///own.db")
    Path("own.db").unlink()
    Path("mlflow.py").write_text("raise SystemExit(3)")
    with psutil.Popen([COMMAND, "ui", "--port=0"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as ui:
        try:
            assert "filled in from the journal" in ui.stdout.readline()
            address = re.search(r"http://\S+", ui.stdout.readline())[0]
            with urllib.request.urlopen(f"{address}/api/2.0/mlflow/traces?experiment_ids=1") as reply:
                assert len(json.load(reply)["traces"]) == 1
            assert {connection.laddr.ip for connection in ui.net_connections()} == {"127.0.0.1"}
            assert not ui.children()
        finally:
            ui.send_signal(signal.SIGINT)
        assert (ui.stdout.read(), ui.wait()) == ("", 0)
