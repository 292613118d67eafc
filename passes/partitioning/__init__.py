"""Passes that divide a model between backends."""

PASSES = ("assign-backends", "form-pieces", "outline-pieces", "insert-transfers")
