"""Passes that divide a model between backends."""

PASSES = ("fuse-qdq", "assign-backends", "form-pieces", "outline-pieces", "insert-transfers")
