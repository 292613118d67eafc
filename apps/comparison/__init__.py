"""Compares a model as the user's edits compile it with the same model as Glow compiles it by default."""
