"""Says whether two forms of a model agree and, if not, where they part. `validator.py` is the place to start."""
