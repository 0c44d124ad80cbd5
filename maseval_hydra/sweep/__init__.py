"""From configs to finished trials: the plan, the executors and what the user sees meanwhile."""
