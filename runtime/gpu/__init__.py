"""Runs the bundles of the GPU backends."""
