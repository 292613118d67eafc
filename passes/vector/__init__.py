"""Passes of the vector stage."""

PASSES = ("expand-math", "parallelize-loops", "plan-memory")
