# Your own function of (prompt, tools, model): framework.agent._target_=my_module.answer
name: custom
_target_: maseval_hydra.frameworks.custom.Custom
requires: [langgraph, langchain, smolagents]
agent:
  _target_: maseval_hydra.frameworks.custom_example.answer
