# The 164 problems of HumanEval, downloaded once.
loader: maseval_hydra.benchmarks.published.humaneval
