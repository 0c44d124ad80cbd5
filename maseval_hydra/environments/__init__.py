"""The tools and state that a trial acts on."""
