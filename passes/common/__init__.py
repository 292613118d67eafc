"""Passes for IR of any stage."""

PASSES = ("canonicalize", "check-sizes", "cse", "dce", "declare-interface", "keep-state")
