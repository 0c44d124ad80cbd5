"""The shipped toolsets. `environment.TOOLSETS` gives the names that task files use."""
