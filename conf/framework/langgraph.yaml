# LangChain's create_agent, a LangGraph graph.
name: langgraph
_target_: maseval_hydra.frameworks.langgraph.LangGraph
requires: [langgraph, langchain]
