"""From a model to a bundle: read it, run the backend's pipeline, and emit code."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp

from glow.backends.registry import all_passes, backend_named
from glow.dialects.module import entry_function, read_interface
from glow.passes.editing import PipelineEdits
from glow.passes.manager import PassManager, ShowProgress, Step, collection_paused
from glow.passes.pipeline_parser import parse_pipeline
from glow.passes.plugins import load_plugins
from glow.sources import Shapes, read_source
from glow.support.errors import PipelineError
from glow.support.files import PathLike
from glow.support.progress import Progress
from glow.targets.backend import Bundle

if TYPE_CHECKING:
    from glow.sources import Source


def build_bundle(
    model: Source,
    shapes: Shapes | None = None,
    *,
    target: str = "cpu",
    cpu: str | None = None,
    opt_level: int = 2,
    plugins: Sequence[PathLike] = (),
    edits: PipelineEdits | None = None,
    verify_each: bool = False,
    progress: Progress | None = None,
) -> Bundle:
    if opt_level not in (0, 1, 2, 3):
        raise PipelineError(f"opt_level must be 0, 1, 2 or 3, not {opt_level!r}")
    backend, loaded = backend_named(target), load_plugins(plugins)
    context, registry = loaded.new_context(), all_passes(loaded)
    steps = parse_pipeline(backend.pipeline(cpu, int(opt_level)), registry)
    if edits:
        steps = edits.applied_to(steps, registry)
    # A pass of the user's own may leave invalid IR, which only the verifier can explain.
    manager = PassManager(context, verify_each or bool(edits), [ShowProgress(progress)] if progress else [])
    with collection_paused():
        module = read_source(context, model, shapes)
        _lower(manager, steps, module)
        if progress:
            progress.show("generating code")
        return backend.emit(module)


def compile_plainly(context: Context, module: ModuleOp) -> Bundle:
    """Compiles a copy of a module of any stage, at opt_level 0."""
    backend, copy = backend_named("cpu"), module.clone()
    _lower(PassManager(context, verify_each=False), parse_pipeline(backend.pipeline(None, 0), all_passes()), copy)
    return backend.emit(copy)


def _lower(manager: PassManager, steps: Sequence[Step], module: ModuleOp) -> None:
    if read_interface(module) is None:
        entry_function(module)
    manager.run(steps, module)
