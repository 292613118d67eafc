"""Passes of the vector stage."""

PASSES = ("convert-vector-to-scf", "expand-math", "parallelize-loops", "plan-memory")
