"""The journal, which holds every trial, and its copy in MLflow."""
