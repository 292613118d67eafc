"""From a model to a bundle: read it, run the backend's pipeline, and emit code."""

from __future__ import annotations

import os
import sys
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from glow.backends.registry import all_passes, backend_named
from glow.cache import cached
from glow.dialects.module import entry_function, read_interface
from glow.passes.editing import PipelineEdits
from glow.passes.manager import PassManager, ShowProgress, Step, collection_paused, expanded, passes_in
from glow.passes.pipeline_parser import format_pipeline, parse_pipeline
from glow.passes.plugins import is_from_plugin, load_plugins
from glow.runtime.executable import Executable, thread_count
from glow.sources import Shapes, read_source
from glow.support.errors import PipelineError
from glow.support.files import PathLike
from glow.support.progress import Progress
from glow.targets.backend import Bundle

if TYPE_CHECKING:
    from glow.sources import Source

Insertions = Mapping[str, str | ModulePass]
T = TypeVar("T")


def compile(
    model: Source,
    shapes: Shapes | None = None,
    *,
    target: str = "cpu",
    cpu: str | None = None,
    threads: int | None = None,
    opt_level: int = 2,
    cache: bool = True,
    plugins: Sequence[PathLike] = (),
    insert_before: Insertions | None = None,
    insert_after: Insertions | None = None,
    skip_passes: Sequence[str] = (),
) -> Executable:
    """Compiles a model to native code.

    Args:
        model: The path of an .onnx, .onnxtxt or .mlir file, the bytes of an ONNX model, or an `onnx.ModelProto`.
        shapes: Fixes the shapes of these inputs. Dimensions that stay symbolic work for every size.
        target: The backend's name.
        cpu: The CPU to compile for, such as "haswell". By default, this machine's.
        threads: How many threads a run uses. By default, one for each core that this process may use.
        opt_level: 0 is the plain lowering, and 1 to 3 all optimise.
        cache: Whether to keep the result on disk, and reuse it for the same model and options.
        plugins: Python files that define passes, dialects or operators.
        insert_before: By the name of a pass of the pipeline, what to run before it: a pass, or a pipeline's text.
        insert_after: Likewise, what to run after it.
        skip_passes: The names of passes to leave out.
    """
    threads = thread_count(threads)
    before, after = _insertions("insert_before", insert_before), _insertions("insert_after", insert_after)
    edits, files = PipelineEdits(before, after, _listed("skip_passes", skip_passes)), _listed("plugins", plugins)
    bundle = compile_bundle(
        model, shapes, target=target, cpu=cpu, opt_level=opt_level, plugins=files, edits=edits, cache=cache
    )
    return Executable(bundle, threads)


def _insertions(option: str, given: Insertions | None) -> list[tuple[str, str | ModulePass]]:
    if given is not None and not isinstance(given, Mapping):
        raise PipelineError(f"{option} must be a dictionary such as {{'bufferize': 'my-pass'}}, not {given!r}")
    return list((given or {}).items())


def _listed(option: str, given: Sequence[T]) -> list[T]:
    """A single name or path stands for a list of one."""
    items: Any = [given] if isinstance(given, str | os.PathLike) else given
    if not isinstance(items, Collection) or not all(isinstance(item, str | os.PathLike) for item in items):
        raise PipelineError(f"{option} must be a list of strings, not {given!r}")
    return list(items)


def compile_bundle(
    model: Source,
    shapes: Shapes | None = None,
    *,
    target: str = "cpu",
    cpu: str | None = None,
    opt_level: int = 2,
    plugins: Sequence[PathLike] = (),
    edits: PipelineEdits | None = None,
    cache: bool = False,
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

    def build() -> Bundle:
        _lower(manager, steps, module)
        if progress:
            progress.show("generating code")
        return backend.emit(module)

    with collection_paused():
        module = read_source(context, model, shapes)
        # The cache's key covers Glow's code, but not the user's.
        has_own_passes = any(is_from_plugin(type(step)) for step in passes_in(steps))
        if not cache or plugins or has_own_passes or "glow.operators" in sys.modules:
            return build()
        return cached(module, format_pipeline(list(expanded(steps))), build)


def compile_plainly(context: Context, module: ModuleOp) -> Bundle:
    """Compiles a copy of a module of any stage, at opt_level 0."""
    backend, copy = backend_named("cpu"), module.clone()
    _lower(PassManager(context, verify_each=False), parse_pipeline(backend.pipeline(None, 0), all_passes()), copy)
    return backend.emit(copy)


def _lower(manager: PassManager, steps: Sequence[Step], module: ModuleOp) -> None:
    if read_interface(module) is None:
        entry_function(module)
    manager.run(steps, module)
