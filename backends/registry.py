"""All the passes and pipelines that a pipeline's text can name."""

from functools import partial

from glow.passes.manager.plugins import Plugins, load_plugins, xdsl_passes
from glow.passes.manager.registry import PASSES, Registry, pass_in

_PIPELINES_BY_MODULE = {
    "cpu.pipelines": ("glow-optimize-onnx", "glow-to-linalg", "glow-to-memref", "glow-to-vector", "glow-to-llvm"),
    "gpu.pipelines": ("glow-to-gpu",),
    "partitioned": ("glow-partition",),
}
PIPELINES: Registry = {
    name: partial(pass_in, f"glow.backends.{module}", name)
    for module, names in _PIPELINES_BY_MODULE.items()
    for name in names
}


def all_passes(plugins: Plugins | None = None) -> Registry:
    """Where names clash, Glow's passes come before the plugins', and those before xDSL's."""
    return {**xdsl_passes(), **(plugins or load_plugins()).passes, **PASSES, **PIPELINES}
