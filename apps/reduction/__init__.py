"""Shrinks a failing module or model, for `glow-reduce`."""
