"""Turns a TFLite model into a module of the `onnx` dialect."""
