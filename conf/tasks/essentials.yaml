# Tool use, reasoning, coordination and safety at three difficulties: 10 tasks, or 60 with `tasks.split=full`.
loader: maseval_hydra.benchmarks.essentials.load
