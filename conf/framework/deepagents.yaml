# deepagents' create_deep_agent, with its in-memory files and its sub-agent.
name: deepagents
_target_: maseval_hydra.frameworks.deepagents.DeepAgents
requires: [deepagents, langgraph, langchain]
