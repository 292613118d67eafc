"""The gpu stage. It shares the CPU's fusion, bufferization and memory planning, and has schedules of its own."""

from dataclasses import dataclass
from typing import Any, Literal

from xdsl.passes import ModulePass

from glow.backends.cpu.pipelines import OptimizeOnnx
from glow.passes.base import Pipeline
from glow.passes.manager.registry import PASSES
from glow.targets.gpu import BINDING_ALIGNMENT, DEFAULT_ARCHITECTURE, gpu_named

STEPS = (
    # With the lowest opt-level at which each runs.
    ("declare-gpu", 0),
    ("expand-qlinear", 1),
    ("use-integer-products", 1),
    ("hoist-scales", 2),
    ("expose-half-products", 1),
    ("convert-elementwise-to-linalg", 0),
    ("check-sizes", 0),
    ("convert-onnx-to-linalg", 0),
    ("append-in-place", 0),
    ("sink-scalars", 0),
    ("normalize-linalg", 1),
    ("fold-reshapes", 1),
    ("narrow-products", 1),
    ("fold-constant-kernels", 1),
    ("reduce-precision", 1),
    ("fuse-weight-decoding", 2),
    ("convert-to-channels-last", 1),
    ("fuse-elementwise", 2),
    ("fuse-gpu-attention", 2),
    ("fold-operand-transposes", 2),
    ("fuse-rows", 2),
    ("choose-gpu-schedules", 1),
    ("transpose-weights", 1),
    ("fuse-epilogues", 1),
    ("outline-kernels", 1),
    ("merge-kernels", 1),
    ("apply-gpu-schedules", 0),
    ("bufferize", 0),
    ("keep-cache", 0),
    ("sink-checks", 0),
    ("update-in-place", 1),
    ("launch-sequential-ops", 0),
    # Bufferization makes copies and fills, which need schedules too.
    ("choose-gpu-schedules", 1),
    ("apply-gpu-schedules", 0),
    ("fit-bindings", 0),
    ("expand-gpu-math", 0),
    ("plan-memory", 0),
)
FOR_TENSOR_CORES = ("expand-qlinear", "use-integer-products", "reduce-precision")
"""Other GPUs have no faster instruction for narrow factors, and WGSL has no bf16."""


@dataclass(frozen=True)
class ToGpu(Pipeline):
    """Lowers to kernels of the gpu dialect, and their launches in one planned arena.

    At opt-level 0 each op is a launch with a thread for each point. Level 1 adds the schedules, and level 2 fusion.
    """

    name = "glow-to-gpu"

    arch: str = ""
    tf32: bool = False
    opt_level: Literal[0, 1, 2, 3] = 2

    def passes(self) -> list[ModulePass]:
        options: dict[str, dict[str, Any]] = {
            "declare-gpu": {"arch": self.arch, "tf32": self.tf32},
            "fuse-epilogues": {"inits_only": self.opt_level < 2},
            "apply-gpu-schedules": {"merge": self.opt_level > 0},
            "keep-cache": {"alignment": BINDING_ALIGNMENT},
            "plan-memory": {"alignment": BINDING_ALIGNMENT},
        }
        has_tensor_cores = gpu_named(self.arch or DEFAULT_ARCHITECTURE).tensor_cores
        names = (name for name, level in STEPS if level <= self.opt_level)
        own = (PASSES[x]()(**options.get(x, {})) for x in names if has_tensor_cores or x not in FOR_TENSOR_CORES)
        return [*OptimizeOnnx(opt_level=self.opt_level).passes(), *own]
