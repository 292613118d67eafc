"""The CUDA, CUDA emulator and WebGPU backends, which share the gpu stage."""
