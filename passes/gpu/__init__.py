"""Passes that map kernels to a GPU."""

PASSES = ()
