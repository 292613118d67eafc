"""What each TFLite operator means in ONNX operators, a file for each family."""
