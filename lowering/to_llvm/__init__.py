"""Everything below linalg to the llvm dialect."""
