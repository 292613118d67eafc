"""The definitions of the ONNX operators, a file for each family. Importing the package registers them all."""

from glow.lowering.onnx_to_linalg.operators import (
    activations,
    arithmetic,
    indexing,
    matrices,
    normalization,
    reductions,
    shapes,
    windows,
)

__all__ = ["activations", "arithmetic", "indexing", "matrices", "normalization", "reductions", "shapes", "windows"]
