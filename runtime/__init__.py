"""Saves, loads and calls bundles. Loads neither xDSL nor onnx."""
