"""Topologies: teams made from tasks, and plain control flow over "ask this agent"."""
