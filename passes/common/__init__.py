"""Passes for IR of any stage."""

PASSES = (
    "canonicalize",
    "check-ops",
    "check-sizes",
    "cse",
    "dce",
    "decompose-ops",
    "declare-interface",
    "keep-state",
    "lower-affine",
    "transform-interpreter",
)
