"""The plain lowering of structured ops."""

PASSES = ("convert-linalg-to-loops",)
