"""TensorFlow Lite models, to and from the `onnx` dialect."""
