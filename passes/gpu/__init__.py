"""Passes that map kernels to a GPU."""

PASSES = (
    "apply-gpu-schedules",
    "choose-gpu-schedules",
    "declare-gpu",
    "expand-gpu-math",
    "fit-bindings",
    "fold-operand-transposes",
    "fuse-rows",
    "sink-scalars",
    "transpose-weights",
)
