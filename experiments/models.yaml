# maseval-hydra experiment=models
# Three makers' small models, each with its key, on 100 tasks and at most five dollars.
name: models
budget_usd: 5
tasks:
  split: full
  sample: 100
hydra:
  sweeper:
    params:
      model: gemini_flash,gpt_mini,claude_haiku
