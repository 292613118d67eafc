"""Upstream's passes on the linalg dialect."""

PASSES = (
    "convert-linalg-to-affine-loops",
    "convert-linalg-to-parallel-loops",
    "linalg-fold-unit-extent-dims",
    "linalg-fuse-elementwise-ops",
    "linalg-generalize-named-ops",
)
