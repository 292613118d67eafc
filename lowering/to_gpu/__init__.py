"""From structured ops on memrefs to kernels of the gpu dialect, and their launches."""

PASSES = ("apply-gpu-schedules",)
