# Every other key and its default come from maseval_hydra/config.py; `maseval-hydra --help` lists them.
defaults:
  - defaults_of_schema
  - topology: single
  - framework: smolagents
  - model: local
  - tasks: five_a_day
  - executor: threads
  - _self_
  - experiment: null

hydra:
  sweep:
    dir: mlruns/hydra/${now:%Y-%m-%d_%H-%M-%S}
