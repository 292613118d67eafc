"""From a model to a bundle: read it, run the backend's pipeline, and emit code."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

from xdsl.ir import Operation
from xdsl.passes import ModulePass

from glow.backends.registry import all_passes, backend_named
from glow.dialects.context import new_context
from glow.dialects.module import entry_function, read_interface
from glow.passes.manager import Instrumentation, PassManager, collection_paused
from glow.passes.pipeline_parser import parse_pipeline
from glow.runtime.executable import Executable, thread_count
from glow.sources import Shapes, read_source
from glow.support.errors import PipelineError
from glow.support.progress import Progress
from glow.targets.backend import Bundle

if TYPE_CHECKING:
    from glow.sources import Source


def compile(
    model: Source,
    shapes: Shapes | None = None,
    *,
    target: str = "cpu",
    cpu: str | None = None,
    threads: int | None = None,
    opt_level: int = 2,
    cache: bool = True,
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
    """
    threads = thread_count(threads)
    return Executable(compile_bundle(model, shapes, target=target, cpu=cpu, opt_level=opt_level), threads)


def compile_bundle(
    model: Source,
    shapes: Shapes | None = None,
    *,
    target: str = "cpu",
    cpu: str | None = None,
    opt_level: int = 2,
    verify_each: bool = False,
    progress: Progress | None = None,
) -> Bundle:
    if opt_level not in (0, 1, 2, 3):
        raise PipelineError(f"opt_level must be 0, 1, 2 or 3, not {opt_level!r}")
    backend, context = backend_named(target), new_context()
    steps = parse_pipeline(backend.pipeline(cpu, int(opt_level)), all_passes())
    with collection_paused():
        module = read_source(context, model, shapes)
        if read_interface(module) is None:
            entry_function(module)
        PassManager(context, verify_each, [ShowProgress(progress)] if progress else []).run(steps, module)
        if progress:
            progress.show("generating code")
        return backend.emit(module)


@dataclass(frozen=True)
class ShowProgress(Instrumentation):
    progress: Progress

    def before_pass(self, step: ModulePass, op: Operation) -> None:
        self.progress.show(step.name)
