"""The `onnx` dialect, built from a table of ONNX's operator schemas."""
