"""How each ONNX operator is written with TFLite's builtins, a file for each family."""
