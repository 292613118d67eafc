"""Passes that quantize a float model, at the onnx stage."""

PASSES = ("compress-weights", "instrument-tensors", "quantize-dynamic", "quantize-static")
