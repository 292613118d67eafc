"""Runs a model over a whole dataset: in Glow or another engine, here or on a Dask cluster."""
