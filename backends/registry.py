"""The backends, and all the passes and pipelines that a pipeline's text can name."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from glow.passes.plugins import Plugins, load_plugins, xdsl_passes
from glow.passes.registry import PASSES, Registry, pass_in
from glow.support.errors import PipelineError, suggestion

if TYPE_CHECKING:
    from glow.targets.backend import Backend

PIPELINES: Registry = {
    name: partial(pass_in, "glow.backends.cpu.pipelines", name)
    for name in ("glow-optimize-onnx", "glow-to-linalg", "glow-to-memref", "glow-to-vector", "glow-to-llvm")
}
BACKENDS = ("cpu",)


def all_passes(plugins: Plugins | None = None) -> Registry:
    """Where names clash, Glow's passes come before the plugins', and those before xDSL's."""
    return {**xdsl_passes(), **(plugins or load_plugins()).passes, **PASSES, **PIPELINES}


def backend_named(name: str) -> Backend:
    if str(name).lower() not in BACKENDS:
        known = ", ".join(BACKENDS)
        raise PipelineError(f"unknown target '{name}' (known: {known}){suggestion(str(name).lower(), BACKENDS)}")
    from glow.backends.cpu.backend import CpuBackend

    return CpuBackend()
