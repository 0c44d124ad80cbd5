# smolagents' ToolCallingAgent.
name: smolagents
_target_: maseval_hydra.frameworks.smolagents.Smolagents
requires: [smolagents]
