# As multi, and specialists may consult one another.
name: hybrid
_target_: maseval_hydra.topologies.delegating.Hybrid
max_depth: 2
