"""What quantization needs the whole compiler for: profiling a model, and meeting an accuracy budget."""
