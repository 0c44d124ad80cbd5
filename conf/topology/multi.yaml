# An orchestrator with no tools of its own, and specialists.
name: multi
_target_: maseval_hydra.topologies.delegating.Multi
