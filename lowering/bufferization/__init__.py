"""Tensors to memrefs."""

PASSES = ("bufferize",)
