"""Passes of the linalg stage."""

PASSES = (
    "choose-schedules",
    "convert-to-channels-last",
    "convert-to-winograd",
    "fold-reshapes",
    "fuse-elementwise",
    "fuse-epilogues",
    "fuse-tiles",
    "merge-kernels",
    "normalize-linalg",
    "order-kernels",
    "outline-kernels",
    "pack-weights",
)
