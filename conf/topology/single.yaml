# One agent with every tool.
name: single
_target_: maseval_hydra.topologies.delegating.Single
