"""The definitions of the ONNX operators, a file for each family. `registry.definitions` imports every file here."""
