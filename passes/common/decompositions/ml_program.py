"""Global tensors as global memrefs."""

from xdsl.dialects.builtin import TensorType, UnitAttr
from xdsl.ir import Attribute, Operation, SSAValue

from glow.dialects.emitter import Emitter
from glow.dialects.patterns import Outcome
from glow.dialects.types import element_type, is_static, memref_type, sizes
from glow.dialects.weights import Elements
from glow.passes.common.decompositions import decomposes


def _buffer_type(type: Attribute) -> Attribute | None:
    return memref_type(sizes(type), element_type(type)) if isinstance(type, TensorType) and is_static(type) else None


def _buffer(op: Operation, tensor: SSAValue) -> SSAValue | None:
    type, name = _buffer_type(tensor.type), op.properties.get("global") or op.properties["global_attr"]
    return None if type is None else Emitter.at(op).value("memref.get_global", (), type, name=name)


@decomposes("ml_program.global")
def _global(op: Operation) -> Outcome:
    given = op.properties
    type, value = _buffer_type(given["type"]), given.get("value", UnitAttr())
    if type is None or not isinstance(value, Elements | UnitAttr):
        return None
    constant = {} if "is_mutable" in given else {"constant": UnitAttr()}
    Emitter.at(op).op("memref.global", sym_name=given["sym_name"], type=type, initial_value=value, **constant)
    return ()


@decomposes("ml_program.global_load", "ml_program.global_load_const")
def _load(op: Operation) -> Outcome:
    buffer = _buffer(op, op.results[0])
    return buffer and Emitter.at(op).value("bufferization.to_tensor", [buffer], op.results[0].type)


@decomposes("ml_program.global_store")
def _store(op: Operation) -> Outcome:
    buffer = _buffer(op, op.operands[0])
    if buffer is None:
        return None
    return Emitter.at(op).op("bufferization.materialize_in_destination", [op.operands[0], buffer]).results
