"""Structured ops on memrefs to loops: plain ones, or tiled, vectorised and parallel as a schedule says."""

PASSES = ("apply-schedules",)
