"""Compiles each kernel of a model apart, from its schedule to object code, in worker processes and through a cache."""
