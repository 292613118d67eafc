"""Passes of the onnx stage."""
