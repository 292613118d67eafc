"""Turns a module of the `onnx` dialect into a TFLite model."""
