"""Passes for IR of any stage."""

PASSES = (
    "canonicalize",
    "check-sizes",
    "cse",
    "dce",
    "decompose-ops",
    "declare-interface",
    "keep-state",
    "transform-interpreter",
)
