"""`executor=ray`: the same trials, on the workers of a Ray cluster."""
