"""Passes of the linalg stage."""
