"""Compiles a model, or finds it in the cache. The compiler proper is imported only when it has work to do."""

from __future__ import annotations

import os
import sys
from collections.abc import Collection, Mapping, Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from glow.cache import cached
from glow.runtime.executable import Executable, thread_count
from glow.support.errors import PipelineError
from glow.support.files import PathLike
from glow.targets.backend import Bundle

if TYPE_CHECKING:
    from xdsl.passes import ModulePass

    from glow.sources import Shapes, Source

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
    skipped, files, edits = _listed("skip_passes", skip_passes), _listed("plugins", plugins), None
    if before or after or skipped:
        from glow.passes.editing import PipelineEdits

        edits = PipelineEdits(before, after, skipped)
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


def compile_bundle(model: Source, shapes: Shapes | None = None, *, cache: bool = False, **options: Any) -> Bundle:
    """`options` are those of `build_bundle`."""

    def build() -> Bundle:
        from glow.building import build_bundle

        return build_bundle(model, shapes, **options)

    def has_no_plugins() -> bool:
        from glow.passes.plugins import load_plugins

        return not (load_plugins().passes or load_plugins().dialects or "glow.operators" in sys.modules)

    # The cache's key covers Glow's code, but not the user's.
    if not cache or options.get("plugins") or options.get("edits") or "glow.operators" in sys.modules:
        return build()
    settings = [shapes, *map(options.get, ("target", "cpu", "opt_level"))]
    return cached(model, repr(settings), build, has_no_plugins)
