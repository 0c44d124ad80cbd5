# maseval-hydra experiment=frameworks model.id=gemini/gemini-2.5-flash
# The same teams on the frameworks that need no extra. Name others as framework=langgraph,llamaindex,ag2.
name: frameworks
hydra:
  sweeper:
    params:
      topology: single,multi
      framework: smolagents,smolagents_code,langgraph
