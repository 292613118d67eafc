"""The tensor builder, and the ONNX operators defined on it."""
