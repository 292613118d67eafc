"""From the affine dialect to scf, memref and arith."""

PASSES = ("lower-affine",)
