"""From the affine dialect to scf, memref and arith, for the pass `lower-affine`."""
