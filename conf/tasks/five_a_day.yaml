# Five everyday tasks. `tasks.split=full` has 100 variants of each.
loader: maseval_hydra.benchmarks.five_a_day.load
