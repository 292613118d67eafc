"""Which onnx ops a GPU takes. There is no list: an op's definition is run, and what it emits must fit in kernels."""

from xdsl.dialects.builtin import TensorType
from xdsl.ir import Block, Operation

from glow.dialects.emitter import Emitter
from glow.dialects.onnx.ops import NONE, OnnxOp
from glow.dialects.rewriting import is_dead, replace
from glow.dialects.shapes import constant_int, padding_value, producer
from glow.dialects.structured import Structured
from glow.dialects.types import INDEX, is_tensor
from glow.lowering.to_gpu.requirements import obstacle, type_obstacle
from glow.operators.graph import CAST, GraphLowering, is_supported
from glow.operators.site import Site
from glow.operators.tensor import Tensor
from glow.support.errors import GlowError
from glow.targets.gpu import Gpu

_MOVES = (
    *("tensor.cast", "tensor.collapse_shape", "tensor.concat", "tensor.empty", "tensor.expand_shape"),
    *("tensor.extract_slice", "tensor.insert_slice", "tensor.pad", "arith.constant", CAST),
)
"""Bufferization makes views, copies and fills of these."""


def obstacle_in(op: Operation, gpu: Gpu) -> str | None:
    types = [type for type in (*op.operand_types, *op.result_types) if type != NONE]
    if op.regions or not all(isinstance(type, TensorType) for type in types):
        return "a GPU has no subgraphs, sequences or optionals"
    if not isinstance(op, OnnxOp) or not is_supported(op):
        return "it has no definition"
    scratch = Block()
    try:
        emit = Emitter(scratch)
        results = [x.value for x in GraphLowering(Site(emit)).lower(op) if isinstance(x, Tensor)]
        emit.op(CAST, [value for value, result in zip(results, op.results) if result.type != NONE])
        for emitted in reversed(list(scratch.ops)):
            if is_dead(emitted):
                replace(emitted)
        return next(filter(None, (_obstacle(emitted, gpu) for emitted in scratch.ops)), None)
    except GlowError as error:
        return str(error)
    finally:
        scratch.drop_all_references()


def _obstacle(op: Operation, gpu: Gpu) -> str | None:
    if op.name.startswith("memref."):
        return "it keeps state from run to run"
    if op.name in _MOVES:
        if any(x.type == INDEX and constant_int(x) is None for x in op.operands) and op.name != CAST:
            return "its slices depend on values at run time"
        if op.name == "tensor.pad" and not ((fill := padding_value(op)) and producer(fill, "arith.constant")):
            return "it pads with a value that is not constant"
        return next(
            filter(None, (type_obstacle(x.type, gpu) for x in (*op.operands, *op.results) if is_tensor(x.type))), None
        )
    if op.regions and Structured.of(op) is None:
        return "it is a sequential loop or a branch"
    # `sink-scalars` moves checks and scalars into kernels.
    return None if op.name == "cf.assert" else obstacle(op, gpu)
