"""Conversions from one stage to the next, a folder each."""
