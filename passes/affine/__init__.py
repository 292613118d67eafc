"""Upstream's passes on the loops of the affine dialect."""

PASSES = ("affine-loop-fusion", "affine-loop-tile", "affine-loop-unroll", "affine-scalrep")
