"""Passes that map kernels to a GPU."""

PASSES = (
    "declare-gpu",
    "expand-gpu-math",
    "expose-half-products",
    "fit-bindings",
    "fold-operand-transposes",
    "hoist-scales",
    "launch-sequential-ops",
    "narrow-products",
    "require-static-shapes",
    "sink-checks",
    "sink-scalars",
)
