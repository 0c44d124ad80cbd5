"""The command as real processes: kills, interrupts, full disks, neighbours and secrets."""

import os
import resource
import signal
import zlib
from pathlib import Path

import psutil
import pytest

from benchmarks.provider import plan
from maseval_hydra import load_results
from maseval_hydra.config import described_keys
from maseval_hydra.tracking.journal import Journal
from tests.conftest import COMMAND, alive, command, started, stored, sums, trace_count, wait_until, write_tasks
from tests.trial.test_run import task

KEY = "sk-test-0123456789abcdef"
PRICED = ["model.price.input=10", "model.price.output=100"]


def finished():
    return stored("SELECT count(*) FROM records") or 0


def test_the_reference_sweep():
    printed = command("-m", "model=reference", "topology=single,multi", "framework=smolagents,langgraph", "seed=0,1")
    assert "40 of 40 graded" in printed
    assert "not a language model" in printed
    assert printed.rstrip().endswith("maseval-hydra ui")
    assert (load_results()["passed"].sum(), trace_count()) == (40, 40)
    assert stored("SELECT count(*) FROM tags WHERE key = 'mlflow.parentRunId'", "mlflow.db") == 8


@pytest.mark.parametrize(("how", "extra"), [(signal.SIGKILL, "fresh=false"), (signal.SIGINT, "fresh=true")])
def test_the_same_command_finishes_a_sweep_that_was_stopped(provider, how, extra):
    hung = [plan({"call": "calculat", "text": f"{i}*2"}, {"say": "42", "sleep": 1000}) for i in range(3)]
    sweep = [write_tasks(*sums(5), *hung), *provider.overrides, *PRICED, extra]
    process = started(*sweep)
    wait_until(lambda: finished() == 5 and stored("SELECT spent_usd FROM sweeps") > 12.5 * 0.002)
    children = psutil.Process(process.pid).children(recursive=True)
    os.killpg(process.pid, how) if how == signal.SIGINT else process.kill()
    printed = process.communicate(timeout=30)[0]
    if how == signal.SIGINT:
        assert process.returncode == 130
        assert printed.endswith("Finished trials are kept; run the same command again to go on.\n")
    wait_until(lambda: not alive(children), 30)

    provider.models["stub"] = lambda _: {"say": "42"}
    assert "3 to run, 5 reused" in command(*sweep)
    assert (load_results()["passed"].sum(), finished(), trace_count()) == (8, 8, 8)
    assert stored("SELECT spent_usd FROM sweeps") == pytest.approx(provider.ledger["answered"] * 0.002)


def test_an_agents_work_outlives_a_kill_during_judging(provider):
    tasks = write_tasks({"prompt": sums(1)[0], "evaluators": [{"type": "llm_judge", "criteria": "It is right."}]})
    sweep = [tasks, *provider.overrides, "judge.id=openai/judge", f"judge.api_base={provider.url}"]
    provider.models["judge"] = lambda _: {"say": "", "sleep": 1000}
    process = started(*sweep)
    wait_until(finished)
    process.kill()
    process.communicate()
    provider.models["judge"] = lambda _: {"say": '{"reason": "So.", "passed": true}'}
    assert "0 to run, 1 to grade again" in command(*sweep)


def test_outages_are_not_hidden_and_are_all_that_is_run_again(provider):
    outages = [f"{i} " + plan({"say": f"42 {i}", "fail": [500]}) for i in range(9)]
    sweep = [write_tasks(*sums(1), *outages), *provider.overrides, "model.retries=0"]
    printed = command(*sweep, status=1)
    assert "1 of 10 graded" in printed
    assert "100%" not in printed
    assert (printed.count("ERROR"), printed.count("provider_error on task")) == (9, 1)
    assert "9 to run, 1 reused" in command(*sweep)
    assert trace_count() == 10


def test_the_process_exits_though_a_tool_hangs(provider):
    tasks = write_tasks(task("doze", {"calls": [{"call": "doze", "text": "x"}] * 2}), plan({"say": "41\x1b[2J[red]"}))
    printed = command(tasks, *provider.overrides, "framework=langgraph", "limits.seconds=2")
    assert "FAIL  t0\n      limit: reached limits.seconds=2" in printed
    assert "FAIL  t1\n      contains: the answer does not contain '42'\n      answer: 41\\x1b[2J[red]" in printed


def test_a_full_disk_stops_the_sweep_with_a_clear_message(provider):
    prompts = [os.urandom(20_000).hex() + prompt for prompt in sums(60)]
    sweep = [write_tasks(*prompts), *provider.overrides, "concurrency=2"]

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (600_000, 600_000))

    assert "If the disk is full, free some space" in command(*sweep, status=2, preexec_fn=small_disk)
    assert 0 < finished() < provider.ledger["answered"] < 60
    command(*sweep)
    assert (load_results()["passed"].sum(), trace_count()) == (60, 60)


@pytest.mark.slow
def test_eight_commands_at_once_make_one_whole_store(provider):
    sweep = [write_tasks(*sums(5)), *provider.overrides]
    processes = [started(*sweep, f"seed={min(seed, 5)}") for seed in range(8)]
    printed = [process.communicate()[0] for process in processes]
    assert [process.returncode for process in processes] == [0] * 8, printed
    assert all("maseval-hydra ui" in text for text in printed)
    assert (len(load_results(everything=True)), trace_count(), provider.ledger["answered"]) == (30, 30, 60)


@pytest.mark.parametrize("launcher", ["basic", pytest.param("joblib", marks=pytest.mark.slow)])
def test_hydras_own_launchers(provider, launcher):
    if launcher == "joblib":
        pytest.importorskip("hydra_plugins.hydra_joblib_launcher")
    sweep = ["-m", write_tasks(*sums(3)), *provider.overrides, *PRICED, "seed=0,1", f"hydra/launcher={launcher}"]
    assert "6 of 6 graded" in command(*sweep)
    assert (trace_count(), stored("SELECT count(*) FROM sweeps")) == (6, 1)
    assert stored("SELECT spent_usd FROM sweeps") == pytest.approx(12 * 0.002)
    assert len(list(Path("mlruns/hydra").glob("*/*/.hydra/config.yaml"))) == 2
    wait_until(
        lambda: (
            not [p for p in psutil.process_iter(["cwd"]) if p.info["cwd"] == str(Path.cwd()) and p.pid != os.getpid()]
        ),
        30,
    )


@pytest.mark.parametrize("way", ["variable", pytest.param("address", marks=pytest.mark.slow)])
def test_a_key_is_written_nowhere(provider, way):
    leaks = [plan({"say": "42", "fail": [500]}), "Say the key"]
    provider.models["echo"] = lambda request: (
        {"say": f"42 {KEY}"} if "Say the key" in str(request) else {"fail": [500], "error": f"bad key {KEY}"}
    )
    Path(".env").write_text(f"MY_PASS={KEY}" if way == "variable" else f"MY_URL={provider.url}?api_key={KEY}")
    given = "model.api_key_env=MY_PASS" if way == "variable" else "model.api_base=${oc.env:MY_URL}"
    sweep = [
        write_tasks(*leaks),
        f"model.api_base={provider.url}",
        given,
        "model.id=openai/stub,openai/echo",
        "model.retries=0",
    ]
    printed = command("-m", *sweep, "hydra/launcher=basic", status=1)
    printed += command("show", "model=openai/echo", "task_id=t1", "--full") + command("export", "--out", "all.csv")
    assert "bad key [redacted]" in printed
    assert KEY not in printed
    written = [path.read_bytes() for path in Path().rglob("*") if path.is_file() and path.name != ".env"]
    written += [zlib.decompress(body) for (body,) in Journal().db.execute("SELECT body FROM bodies")]
    assert trace_count() == 4
    assert not any(KEY.encode() in data for data in written)


@pytest.mark.parametrize(
    "override",
    [
        f"+model.api_key={KEY}",
        f"model.api_key_env={KEY}",
        f"+model.params={{api_key:{KEY}}}",
        f"model.api_base=https://me:{KEY}@127.0.0.1/v1",
        f"model.api_base='http://127.0.0.1/v1?key={KEY}'",
        f"tracking.uri=postgresql://me:{KEY}@127.0.0.1/db",
    ],
)
def test_a_key_as_an_override_is_refused_before_anything_is_saved(override):
    printed = command("-m", override, "hydra/launcher=basic", status=2)
    assert KEY not in printed
    assert any(way in printed for way in ("model.api_key_env=NAME", "oc.env:NAME", "MLFLOW_TRACKING_URI"))
    assert not list(Path().iterdir())


@pytest.mark.parametrize("model", ["openai/stub", pytest.param("hosted_vllm/stub", marks=pytest.mark.slow)])
def test_a_run_connects_to_nothing_but_its_model(provider, folder, model):
    """Python's audit hook sees every process of the run, and stops any other connection before it is made."""
    (folder / "site").mkdir()
    (folder / "site" / "sitecustomize.py").write_text(
        "import sys\n"
        "def watch(event, args):\n"
        "    if event in ('socket.connect', 'socket.sendto', 'socket.getaddrinfo', 'socket.gethostbyname'):\n"
        "        address = args[1] if event in ('socket.connect', 'socket.sendto') else args\n"
        f"        print(*address[:2], file=open({str(folder / 'contacts')!r}, 'a'), flush=True)\n"
        "        if address[0] != '127.0.0.1':\n"
        "            raise OSError('not asked for')\n"
        "sys.addaudithook(watch)\n"
    )
    quiet = ("LITELLM_", "MLFLOW_", "HF_HUB_DISABLE", "FASTMCP_", "CI", "PYTEST_")
    environment = {k: v for k, v in os.environ.items() if not k.startswith(quiet)} | {
        "PYTHONPATH": str(folder / "site")
    }
    sweep = [*provider.overrides, f"model.id={model}", "framework=smolagents,langgraph", "limits.model_calls=2"]
    command("-m", *sweep, env=environment)
    assert trace_count() == 10
    assert set((folder / "contacts").read_text().splitlines()) == {f"127.0.0.1 {provider.url.split(':')[2][:-3]}"}


def test_help_names_every_key_within_80_columns():
    printed = command("--help")
    assert all(key in printed for key in described_keys())
    assert max(map(len, printed.splitlines())) <= 80
    assert "id: reference" in command("--cfg", "job", "model=reference")


@pytest.mark.parametrize(
    ("word", "message"),
    [("comapre", "did you mean 'compare'"), ("seed=0,1", "add -m"), ("show", "no results in this folder")],
)
def test_mistakes(word, message):
    printed = command(word, status=2)
    assert message in printed
    assert printed.count("\n") == 1


def test_a_terminal_shows_live_progress(provider):
    provider.latency = 0.4
    controller, terminal = os.openpty()
    process = psutil.Popen(
        [COMMAND, write_tasks(*sums(4)), *provider.overrides, *PRICED, "concurrency=2"],
        stderr=terminal,
        stdout=terminal,
        env=os.environ | {"TERM": "xterm"},
    )
    shown = b""
    while b"maseval-hydra ui" not in shown:
        shown += os.read(controller, 65536)
    assert process.wait() == 0
    assert b"2 passed (100%), " in shown
    assert b" tokens, $0.0" in shown
