"""Passes of the memref stage."""
