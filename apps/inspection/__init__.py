"""Says what is in a model, and draws its graph."""
