"""One trial: its spec, its agents at work, and its life from start to grade."""
