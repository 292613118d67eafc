"""The passes that run the conversions of `glow.lowering`."""

PASSES = (
    "apply-schedules",
    "bufferize",
    "convert-elementwise-to-linalg",
    "convert-linalg-to-loops",
    "convert-onnx-to-linalg",
    "convert-to-llvm",
)
