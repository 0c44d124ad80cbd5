# n agents see one another's answers for some rounds, then vote.
name: debate
_target_: maseval_hydra.topologies.voting.Debate
n: 3
rounds: 1
