# The 1,319 test problems of GSM8K, downloaded once.
loader: maseval_hydra.benchmarks.published.gsm8k
