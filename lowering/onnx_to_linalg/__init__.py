"""From the onnx dialect to linalg, by the definitions in `glow.operators`."""

PASSES = ("convert-elementwise-to-linalg", "convert-onnx-to-linalg")
