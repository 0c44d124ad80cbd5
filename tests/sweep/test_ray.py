"""Run only where there is nothing but loopback: unshare -n sh -c 'ip link set lo up && pytest -m ray'."""

import os
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from benchmarks.provider import plan
from maseval_hydra import load_results
from tests.conftest import alive, command, started, stored, sums, trace_count, wait_until, write_tasks

pytestmark = pytest.mark.ray
RAY = str(Path(sys.executable).with_name("ray"))
ADDRESS = "127.0.0.1:6399"
PRICED = ["model.price.input=10", "model.price.output=100"]


@pytest.fixture(autouse=True)
def only_loopback():
    outside = [name for name, stats in psutil.net_if_stats().items() if stats.isup and name != "lo"]
    assert not outside, __doc__


@pytest.fixture
def nodes(tmp_path_factory, monkeypatch):
    """A head and one more node, each with one CPU, in folders that hold none of the user's files."""
    home = tmp_path_factory.mktemp("ray-home")
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    monkeypatch.setenv("RAY_AUTH_MODE", "disabled")
    quiet = {"HOME": str(home), "RAY_USAGE_STATS_ENABLED": "0", "PYTHONUNBUFFERED": "1"}
    common = ["--block", "--num-cpus=1", "--object-store-memory=100000000", "--node-ip-address=127.0.0.1"]
    processes = []
    for role in (["--head", "--port=6399", "--include-dashboard=false"], [f"--address={ADDRESS}"]):
        log = home / f"{len(processes)}.log"
        quiet["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = str(len(processes))  # Without it, no node may join.
        with log.open("w") as out:
            processes.append(
                psutil.Popen([RAY, "start", *role, *common], cwd=home, env=os.environ | quiet, stdout=out, stderr=out)
            )
        wait_until(lambda log=log: "Ray runtime started" in log.read_text() or processes[-1].poll() is not None)
        assert processes[-1].poll() is None, log.read_text()
    yield processes
    for process in processes:
        kill(process)


def kill(node):
    with suppress(psutil.NoSuchProcess):
        for process in [*node.children(recursive=True), node]:
            with suppress(psutil.NoSuchProcess):
                process.kill()


def own_tasks(count):
    Path("my_node.py").write_text("import os\n\ndef node(): return os.getppid()\n")
    Path("my_tool.py").write_text(
        'from my_node import node\n\ndef where(text: str) -> int:\n    "Say where."\n    return node()\n'
    )
    Path("my_check.py").write_text(
        "from maseval_hydra import Evaluation, Evaluator\n"
        "class Node(Evaluator):\n"
        "    def evaluate(self, trial): return Evaluation.of(True, trial.tool_calls[0].result)\n"
    )
    own = {"tools": [{"_target_": "my_tool.where"}], "evaluators": [{"_target_": "my_check.Node"}]}
    return write_tasks(
        *({"prompt": plan({"call": "where", "text": str(i)}, {"say": "42"}), **own} for i in range(count))
    )


def test_a_two_node_cluster_that_loses_a_node(provider, nodes):
    provider.latency, provider.max_in_flight = 0.3, 8
    sweep = [own_tasks(200), *provider.overrides, *PRICED, "concurrency=32"]
    on_ray = [*sweep, "executor=ray", f"executor.address={ADDRESS}"]

    assert "Raise budget_usd" in command(*on_ray, "budget_usd=0.1", status=1)
    assert 50 <= provider.ledger["answered"] <= 50 + 8

    process = started(*on_ray)
    query = "SELECT count(DISTINCT evaluations) > 1 AND count(*) > 60 FROM records"
    wait_until(lambda: stored(query))
    kill(nodes[1])
    printed = process.communicate(timeout=300)[0]
    assert process.returncode == 0, printed
    assert "A Ray worker died" in printed
    frame = load_results()
    assert (frame["passed"].sum(), stored("SELECT count(*) FROM records"), trace_count()) == (200, 200, 200)
    assert set(frame["input_tokens"]) == {200}
    assert provider.ledger["refused"] < 100
    assert "0 to run, 200 reused" in command(*sweep)


def test_a_local_ray_contacts_nobody_and_leaves_nothing(provider):
    sweep = [write_tasks(*sums(6)), *provider.overrides]
    command(*sweep, "tasks.limit=2")
    before = psutil.pids()
    watch = ["strace", "-f", "--seccomp-bpf", "-o", "calls", "-e", "trace=connect,sendto,sendmsg,sendmmsg"]
    done = subprocess.run(
        [*watch, Path(RAY).with_name("maseval-hydra"), *sweep, "executor=ray"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert done.stderr == "1 job, 6 trials: 4 to run, 2 reused.\n"
    contacts = [line for line in Path("calls").read_text().splitlines() if "sa_family=AF_INET" in line]
    assert contacts
    assert [line for line in contacts if "htons(53)" in line or ("127.0.0.1" not in line and '"::1"' not in line)] == []
    left = [
        p
        for p in psutil.process_iter(["cmdline"])
        if p.pid not in before and "ray" in " ".join(p.info["cmdline"] or [])
    ]
    wait_until(lambda: not alive(left), 20)


def test_an_address_with_no_cluster_is_refused(provider):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"executor.address=127.0.0.1:{unused.getsockname()[1]}"
        assert "cannot use Ray at" in command(
            write_tasks(*sums(1)), *provider.overrides, "executor=ray", address, status=2
        )
