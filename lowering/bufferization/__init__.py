"""Tensors to memrefs."""
