"""Decompositions for the ATen operators that PyTorch's exporter translates wrongly, or not at all."""

from glow.pytorch.corrections import attention, creation, elementwise, indexing, pooling, reductions, resampling
from glow.pytorch.corrections.table import CORRECTIONS

__all__ = ["CORRECTIONS", "attention", "creation", "elementwise", "indexing", "pooling", "reductions", "resampling"]
