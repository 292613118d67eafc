"""What the CPU and the GPU share: printing LLVM IR, and the workers that compile it."""
