"""Writes any model as a TensorFlow Lite one."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from glow.dialects.context import new_context
from glow.dialects.onnx.ops import OnnxOp
from glow.dialects.state import read_state
from glow.frontends.tflite.exporting.exporter import export_model
from glow.frontends.tflite.exporting.registry import definitions
from glow.frontends.tflite.writing import encode_model
from glow.operators.inference import inferring
from glow.operators.tensor import Tensor
from glow.passes.manager.registry import PASSES
from glow.passes.manager.runner import PassManager
from glow.passes.onnx.fold_constants import FoldConstants
from glow.sources import Shapes, read_source
from glow.support.arrays import Array
from glow.support.errors import GlowError
from glow.support.garbage import collection_paused
from glow.support.limits import MAX_NESTING

if TYPE_CHECKING:
    from glow.sources import Source

CLEANUP = ("simplify-onnx", "cse", "recognize-layers", "fold-batch-norm", "fold-scales", "dce")
"""The passes of the onnx stage that serve any runtime."""


def export_tflite(model: Source, shapes: Shapes | None = None, *, signature: str | None = None) -> bytes:
    """Gives the contents of a .tflite file that has builtin operators only.

    Args:
        model: Anything that `glow.compile` takes, but IR only of the onnx stage.
        shapes: Fixes the shapes of these inputs. Dimensions that stay symbolic can be resized in LiteRT.
        signature: Which entry point of a TFLite model to read.
    """
    context = new_context()
    with collection_paused():
        return bytes(tflite_bytes(context, read_source(context, model, shapes, signature)))


def tflite_bytes(context: Context, module: ModuleOp) -> bytearray:
    """The module is changed on the way."""
    for _ in range(MAX_NESTING):
        steps = [PASSES["declare-interface"]()(), _FoldAllButWeights(), *(PASSES[name]()() for name in CLEANUP)]
        PassManager(context).run(steps, module)
        if (expanded := _with_functions_expanded(context, module)) is None:
            break
        module = expanded
    return encode_model(export_model(module, inferring))


@dataclass(frozen=True)
class _FoldAllButWeights(FoldConstants):
    """Every quantized constant stays so, whatever uses it."""

    def _fold(self, op: OnnxOp, results: Sequence[Tensor], emitted: Sequence[Operation]) -> list[Array] | None:
        return None if op.operator == "DequantizeLinear" else super()._fold(op, results, emitted)


def defined_by_others(operators: Iterable[str]) -> list[str]:
    """Those whose schemas have a function body."""
    import onnx.defs

    schemas = (onnx.defs.get_schema(name) for name in operators if onnx.defs.has(name))
    return [schema.name for schema in schemas if schema.has_function or schema.has_context_dependent_function]  # type: ignore[attr-defined]


def _with_functions_expanded(context: Context, module: ModuleOp) -> ModuleOp | None:
    """ONNX defines many operators by others. None if that helps with none of those that cannot be written."""
    missing = {op.operator for op in module.walk() if isinstance(op, OnnxOp)} - definitions().keys()
    if not missing or read_state(module):
        return None
    import onnx.inliner

    from glow.frontends.onnx.exporter import export_model as export_onnx

    names = [("", name) for name in defined_by_others(missing)]
    # Where this fails, the operators are reported as they are.
    with suppress(GlowError, RuntimeError, ValueError, onnx.shape_inference.InferenceError):
        if names:
            typed = onnx.shape_inference.infer_shapes(export_onnx(module), data_prop=True)
            describe = onnx.helper.make_tensor_value_info
            typed.graph.value_info.extend(describe(x.name, x.data_type, x.dims) for x in typed.graph.initializer)
            expanded = onnx.inliner.inline_selected_functions(typed, names, inline_schema_functions=True)
            return None if len(expanded.graph.node) == len(typed.graph.node) else read_source(context, expanded)
    return None
