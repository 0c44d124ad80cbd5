# n agents work apart, and a vote picks one.
name: independent
_target_: maseval_hydra.topologies.voting.Independent
n: 3
