"""Passes that quantize a float model, at the onnx stage."""

PASSES = ()
