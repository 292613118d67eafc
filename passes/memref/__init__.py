"""Passes of the memref stage."""

PASSES = ("update-in-place",)
