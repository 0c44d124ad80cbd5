"""Kill a sweep again and again while its provider fails, and check that nothing is lost or done twice.

python soak.py [--trials 2000] [--kills 20]
"""

import argparse
import json
import random
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

from provider import plan
from race import ledger, provider

COMMAND = str(Path(sys.executable).with_name("maseval-hydra"))


def write_tasks(path: Path, count: int, rng: random.Random) -> None:
    """Two calls each, a tenth of which fail at first."""
    with path.open("w") as out:
        for i in range(count):
            steps = [{"call": "calculat", "text": f"{i}+1"}, {"say": f"It is {i + 1}."}]
            steps = [step | ({"fail": [rng.choice([429, 500, 503])]} if rng.random() < 0.1 else {}) for step in steps]
            evaluators = [{"type": "contains", "value": f"is {i + 1}."}]
            print(json.dumps({"prompt": plan(*steps), "tools": ["calculator"], "evaluators": evaluators}), file=out)


def value(database: Path, query: str) -> float:
    with suppress(sqlite3.OperationalError), closing(sqlite3.connect(f"{database.as_uri()}?mode=rw", uri=True)) as db:
        return db.execute(query).fetchone()[0] or 0
    return 0


def soak(trials: int, kills: int) -> dict[str, float]:
    rng, start = random.Random(0), time.monotonic()
    with tempfile.TemporaryDirectory() as folder, provider("--latency", "0.05") as url:
        write_tasks(Path(folder, "tasks.jsonl"), trials, rng)
        journal, mlflow = Path(folder, "mlruns", "journal.sqlite"), Path(folder, "mlruns", "mlflow.db")
        command = [COMMAND, "tasks.path=tasks.jsonl", "model.id=openai/stub", f"model.api_base={url}", "concurrency=32"]
        command += ["model.price.input=10", "model.price.output=100"]
        killed = 0
        for number in range(kills):
            with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as sweep:
                # Every fourth kill falls in start-up, and the others are spread over the trials.
                due = 0 if number % 4 == 0 else trials * (number + rng.random()) / (kills + 2)
                while value(journal, "SELECT count(*) FROM records") < due and sweep.poll() is None:
                    time.sleep(0.02)
                time.sleep(rng.uniform(0, 0.1 if due else 2))
                killed += sweep.poll() is None
                sweep.kill()
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
        counts = ledger(url)
        return {
            "kills": killed,
            "graded": value(journal, "SELECT count(DISTINCT trial_id) FROM records WHERE passed"),
            "records": value(journal, "SELECT count(*) FROM records"),
            "traces": value(mlflow, "SELECT count(*) FROM trace_info"),
            "calls_refused": counts["refused"],
            "calls_answered": counts["answered"],
            "calls_charged": round(value(journal, "SELECT spent_usd FROM sweeps") / 0.002),
            "calls_in_trials": value(journal, "SELECT sum(model_calls) FROM records"),
            "seconds": round(time.monotonic() - start),
        }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=2000)
    parser.add_argument("--kills", type=int, default=20)
    options = parser.parse_args()
    figures = soak(options.trials, options.kills)
    print(json.dumps(figures))
    sys.exit({figures[name] for name in ("graded", "records", "traces")} != {options.trials})
