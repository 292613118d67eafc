"""Passes that add the sanitizer's checks to a module."""

PASSES = ("instrument-accesses", "instrument-bounds", "instrument-lifetimes", "instrument-races", "instrument-reads")
