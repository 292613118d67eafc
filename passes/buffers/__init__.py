"""Upstream's passes that make and manage buffers."""

PASSES = ("buffer-deallocation-pipeline", "fold-memref-alias-ops", "one-shot-bufferize", "promote-buffers-to-stack")
