# smolagents' CodeAgent. Its code runs in the sandbox.
name: smolagents_code
_target_: maseval_hydra.frameworks.smolagents_code.SmolagentsCode
requires: [smolagents]
