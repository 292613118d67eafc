"""Passes for IR of any stage."""
