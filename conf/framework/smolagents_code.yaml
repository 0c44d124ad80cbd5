# smolagents' CodeAgent. Its code runs in the sandbox.
name: smolagents_code
_target_: maseval_hydra.frameworks.smolagents_code.SmolagentsCode
requires: [smolagents]
code_block_tags: null  # or markdown, for a model that cannot write <code>, such as the local one
