"""Everything below linalg to the llvm dialect."""

PASSES = ("convert-to-llvm",)
