"""`python -m maseval_hydra` is the command."""

from maseval_hydra.cli import main

main()
