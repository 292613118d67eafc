# The ranges for quantize_static.mlir. It names no model, so any is accepted.
version: 1
tensors:
  arg0: {min: -64, max: 63.5}
  relu: {min: 0, max: 510}
