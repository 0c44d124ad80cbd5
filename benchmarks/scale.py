"""Time everything but the race: start-up, growth, the verbs and each feature, as whole commands in empty folders.

python scale.py [start] [growth] [store] [features] [ray]

`ray` starts Ray, and runs only when it is named.
"""

import json
import os
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import chdir, closing
from pathlib import Path

from provider import plan
from race import ledger, provider, write_tasks

COMMAND = str(Path(sys.executable).with_name("maseval-hydra"))
WORLD = '''import sys
from fastmcp import FastMCP
server = FastMCP()
@server.tool
def calculate(expression: str) -> str:
    """Repeat a sum."""
    return expression
server.run(transport="http", port=int(sys.argv[2]))
'''
PROBE = """import collections, psutil
class Probe:
    done = 0
    def on_trial_end(self, spec, record):
        self.done += 1
        if self.done in (200, 1200):
            now = collections.Counter(driver=sum(psutil.Process().cpu_times()[:2]))
            for child in psutil.Process().children(recursive=True):
                line = " ".join(child.cmdline())
                kind = "MLflow writer" if "tracking.mlflow" in line else "workers" if "ray::" in line else "Ray itself"
                now[kind] += sum(child.cpu_times()[:2])
            if self.done == 1200:
                with open("probe.txt", "w") as out:
                    out.writelines(f"| {kind} | {now[kind] - self.before[kind]:.1f} ms |\\n" for kind in now)
            self.before = now
"""


def timed(label: str | None, *arguments: str, status: int = 0, program: str = COMMAND) -> None:
    with Path("out.log").open("w") as out:
        start = time.perf_counter()
        _, code, usage = os.wait4(subprocess.Popen([program, *arguments], stdout=out, stderr=out).pid, 0)
    if os.waitstatus_to_exitcode(code) != status:
        sys.exit(f"{Path('out.log').read_text()[-2000:]}\n{label} failed")
    if label:
        print(f"| {label} | {time.perf_counter() - start:.1f} s | {usage.ru_maxrss / 1024:.0f} MB |", flush=True)


def tasks(count: int, edit: Callable[[dict], dict] = dict) -> str:
    write_tasks(path := Path(f"{count}.jsonl"), count)
    path.write_text("".join(json.dumps(edit(json.loads(line))) + "\n" for line in path.read_text().splitlines()))
    return f"tasks.path={path}"


def start(model: list[str], url: str) -> None:
    timed("`--help`", "--help")
    timed("a mistyped key", "limits.model_call=3", status=2)
    timed("5 tasks", *model, tasks(5))
    timed("5 other trials in that store", *model, tasks(5), "seed=1")
    jobs = [
        "topology=single,multi,hybrid,pipeline,independent,debate",
        "framework=smolagents,langgraph",
        "seed=range(10)",
    ]
    before, begun = ledger(url)["requests"], time.perf_counter()
    with subprocess.Popen([COMMAND, "-m", *model, tasks(5), *jobs], stderr=subprocess.DEVNULL) as sweep:
        while ledger(url)["requests"] == before:
            time.sleep(0.05)
        print(f"| 120 jobs, until the first model call | {time.perf_counter() - begun:.1f} s | |", flush=True)
        sweep.kill()


def growth(model: list[str], url: str) -> None:
    timed("1,000 trials", *model, tasks(1000))
    timed("the same again", *model, tasks(1000))
    script = f"import maseval_hydra; maseval_hydra.run({[*model, tasks(1000), 'seed=1']})"
    timed("1,000 trials from Python", "-c", script, program=sys.executable)
    Path("large").mkdir()
    with chdir("large"):
        timed("10,000 trials", *model, tasks(10_000))
        timed("`report` on 10,000", "report")
    loop = tasks(1, lambda task: task | {"prompt": plan({"call": "calculat", "text": "1+1"})})
    Path("big.py").write_text(
        'def big(size: str) -> str:\n    "Read."\n    return __import__("os").urandom(int(size)).hex()\n'
    )
    read = plan(*({"call": "big", "text": size} for size in ["500000", *"1" * 10]), {"say": "."})
    big = tasks(2, lambda task: task | {"prompt": read, "tools": [{"_target_": "big.big"}]})
    for label, sweep in {
        "one trial of 100 turns": [loop, "limits.model_calls=100"],
        "one trial of 200 turns": [loop, "limits.model_calls=200"],
        "a 1 MB tool result, then 10 more turns": [big, "tasks.limit=1"],
    }.items():
        before = sizes()
        timed(None, *model, *sweep)
        print(
            f"| {label} | "
            + " | ".join(f"{(b - a) / 1e3:,.0f} kB" for a, b in zip(before, sizes(), strict=True))
            + " |"
        )


def sizes() -> list[int]:
    """Bytes in the journal and in MLflow's database."""
    found = []
    for name in ("journal.sqlite", "mlflow.db"):
        with closing(sqlite3.connect(Path("mlruns", name))) as db:
            found.append(
                db.execute("SELECT page_count * page_size FROM pragma_page_count, pragma_page_size").fetchone()[0]
            )
    return found


def store(model: list[str], url: str) -> None:
    """The store is filled by a real sweep, whose trials each make one call."""
    brief = tasks(50_000, lambda task: task | {"prompt": task["id"] + plan({"say": "It is 3."})})
    timed("100,000 one-call trials", "-m", *model, brief, "seed=0,1", "framework=smolagents")
    timed("`compare` on 100,000", "compare")
    for kind in ("jsonl", "csv", "parquet"):
        timed(f"`export` of 100,000 to {kind}", "export", "--out", f"trials.{kind}")
    timed("5 tasks in that store", *model, tasks(5))
    timed("planning 100,000 tasks from a file", *model, tasks(100_000), "dry_run=true")


def features(model: list[str], url: str) -> None:
    for framework in ("smolagents", "langgraph", "deepagents", "llamaindex", "ag2", "custom"):
        timed(f"200 trials, `{framework}`", *model, tasks(200), f"framework={framework}")
    nested = tasks(200, lambda t: t | {"prompt": plan({"call": "specialist", "text": t["prompt"]}, {"say": "Done."})})
    timed("200 trials, `multi`", *model, nested, "topology=multi")
    Path("world.py").write_text(WORLD)
    timed("200 trials, each in a fresh MCP world", *model, tasks(200, lambda t: t | {"tools": []}), "world=world.py")
    coding = ["model=reference", "tasks.split=full", "+tasks.filter.kind=code"]
    timed("100 coding trials, run and graded in the sandbox", *coding)
    for framework in ("smolagents_code", "claude_agent_sdk"):
        timed(f"20 reference trials, `{framework}`", "model=reference", "tasks=office", f"framework={framework}")
    # The scripted provider plays a judge by the plan in the answer.
    verdict = plan({"say": '{"reason": "So it is.", "passed": true}'})
    rubric = [{"type": "llm_judge", "criteria": f"Criterion {i}"} for i in range(3)]
    judged = tasks(200, lambda t: t | {"prompt": f"{t['id']} {verdict}", "evaluators": rubric})
    timed("200 one-call trials, 3 judged criteria each", *model, judged, "judge.id=openai/a", f"judge.api_base={url}")
    timed("`grade` of those by another judge", "grade", "judge.id=openai/b")


def ray(model: list[str], url: str) -> None:
    """CPU time for each trial in the driver, the MLflow writer and the workers, from the 200th trial to the last."""
    Path("probe.py").write_text(PROBE)
    timed(None, *model, tasks(1200), "executor=ray", "callbacks=[{_target_:probe.Probe}]")
    print(Path("probe.txt").read_text())


if __name__ == "__main__":
    parts = {part.__name__: part for part in (start, growth, store, features, ray)}
    for name in sys.argv[1:] or list(parts)[:-1]:
        with tempfile.TemporaryDirectory() as folder, chdir(folder), provider() as address:
            parts[name](["model.id=openai/stub", f"model.api_base={address}", "concurrency=32"], address)
