"""Upstream's passes for any IR."""

PASSES = ("inline", "print-op-stats", "remove-dead-values", "sccp", "strip-debuginfo", "symbol-dce", "view-op-graph")
