"""Passes that map kernels to a GPU."""

PASSES = (
    "choose-gpu-schedules",
    "declare-gpu",
    "expand-gpu-math",
    "expose-half-products",
    "fit-bindings",
    "fold-operand-transposes",
    "fuse-rows",
    "narrow-products",
    "require-static-shapes",
    "sink-checks",
    "sink-scalars",
    "transpose-weights",
)
