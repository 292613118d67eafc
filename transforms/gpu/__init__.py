"""The transformations that only a GPU needs. docs/gpu-compiler.md says in which order they come."""
