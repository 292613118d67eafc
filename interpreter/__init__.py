"""Evaluates tensor-level IR with whole-array numpy. Constant folding runs on it."""
