"""Lists what a model does to the machine that runs it."""
