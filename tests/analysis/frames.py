"""Tables of trials for the tests of the analysis."""

import itertools

import numpy as np
import pandas as pd

from maseval_hydra.analysis.compare import compare


def trials(results, seeds=1, **columns):
    """One condition. `results` has a character for each task: 1 passes, 0 fails, ? is an outage."""
    rows = [
        {"task_id": f"t{task}", "seed": seed, "passed": None if mark == "?" else mark == "1"}
        | {"status": "provider_error" if mark == "?" else "ok", "score": None if mark == "?" else float(mark)}
        for task, mark in enumerate(results)
        for seed in range(seeds)
    ]
    return pd.DataFrame([row | columns for row in rows]).astype({"passed": "boolean"})


def table(*frames):
    return pd.concat(frames, ignore_index=True)


def pair(multi, single, seeds=1):
    return table(trials(multi, seeds, topology="multi"), trials(single, seeds, topology="single"))


def contrast(frame, **options):
    (only,) = compare(frame, **options).comparisons
    return only


def factorial(tasks=40, seeds=2):
    """Eight conditions in which the model matters most, the topology some, and the framework not at all."""
    rng = np.random.default_rng(0)
    ease, rows = rng.normal(0, 1, tasks), []
    models = {"gemini/gemini-2.5-flash": (1.5, 0.004), "openrouter/meta-llama/llama-3.3-70b-instruct": (-1.0, 0.001)}
    for job, (topology, framework, model) in enumerate(
        itertools.product(("single", "multi"), ("smolagents", "langgraph"), models)
    ):
        skill, price = models[model]
        names = ["agent"] if topology == "single" else ["orchestrator", "calculator_specialist"]
        for task, seed in itertools.product(range(tasks), range(seeds)):
            passed = bool(rng.logistic() < ease[task] + skill + (topology == "multi"))
            cost = price * rng.uniform(0.5, 1.5) * (1.3 if framework == "smolagents" else 1)
            usage = {"model_calls": 3, "tool_calls": 2, "input_tokens": 2400, "output_tokens": 150, "cost_usd": cost}
            reason = "found 42" if passed else "expected 42 in the answer"
            rows.append(
                {"task_id": f"task-{task:03}", "topology": topology, "framework": framework, "model": model}
                | {"seed": seed, "status": "ok", "passed": passed, "score": float(passed), "seconds": rng.gamma(4)}
                | {name: value * len(names) for name, value in usage.items()}
                | {"answer": f"It is {42 if passed else 41}.", "error": None, "job_id": f"job-{job}-{seed}"}
                | {"tags": {"kind": f"kind-{task % 5}"}, "agents": dict.fromkeys(names, usage)}
                | {"evaluations": [{"name": "contains", "passed": passed, "points": 1, "reason": reason}]}
                | {"signals": ["repeated_calls"] if task % 4 == 0 else []}
            )
    return pd.DataFrame(rows).astype({"passed": "boolean"})
