"""Passes of the onnx stage."""

PASSES = (
    "fold-batch-norm",
    "fold-constants",
    "fold-scales",
    "infer-shapes",
    "merge-matmuls",
    "recognize-layers",
    "simplify-onnx",
)
