# maseval-hydra experiment=topologies model.id=gemini/gemini-2.5-flash
# Does a team beat one agent, and does it beat spending as much on agents who work apart?
name: topologies
hydra:
  sweeper:
    params:
      topology: single,multi,independent,debate,pipeline,hybrid
