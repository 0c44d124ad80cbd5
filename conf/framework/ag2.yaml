# AG2's Agent.
name: ag2
_target_: maseval_hydra.frameworks.ag2.Ag2
requires: [ag2]
