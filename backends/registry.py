"""The backends, and all the passes and pipelines that a pipeline's text can name."""

from functools import partial

from glow.passes.registry import PASSES, Registry, pass_in
from glow.support.errors import PipelineError, suggestion
from glow.targets.backend import Backend

PIPELINES = ("glow-optimize-onnx", "glow-to-linalg", "glow-to-memref", "glow-to-vector", "glow-to-llvm")
BACKENDS = ("cpu",)


def all_passes() -> Registry:
    return {**PASSES, **{name: partial(pass_in, "glow.backends.cpu.pipelines", name) for name in PIPELINES}}


def backend_named(name: str) -> Backend:
    if str(name).lower() not in BACKENDS:
        known = ", ".join(BACKENDS)
        raise PipelineError(f"unknown target '{name}' (known: {known}){suggestion(str(name).lower(), BACKENDS)}")
    from glow.backends.cpu.backend import CpuBackend

    return CpuBackend()
