"""Searches the schedules of a model's kernels for faster ones. docs/tuning.md describes how."""
