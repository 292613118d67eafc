"""Passes of the vector stage."""
