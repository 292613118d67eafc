"""Upstream's passes on the loops of the scf dialect."""

PASSES = ("convert-scf-to-cf", "loop-invariant-code-motion", "loop-invariant-subset-hoisting", "scf-for-loop-peeling")
