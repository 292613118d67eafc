"""The folds that the tensor and the memref dialects share: of sizes, casts, slices and reshapes."""

from xdsl.ir import Operation

from glow.dialects import shaped
from glow.dialects.attributes import get, to_attribute
from glow.dialects.emitter import Emitter, segment_sizes
from glow.dialects.index import Size, leaves
from glow.dialects.patterns import Outcome
from glow.dialects.shapes import Window, as_given, constant_int, kept_axes, mixed, segments, shape_of
from glow.dialects.types import compatible, element_type, is_row_major, is_tensor, memref_type, rank, sizes, static_part
from glow.passes.canonical.matching import checked, plain_pattern, plain_producer

EXPANSIONS = ("tensor.expand_shape", "memref.expand_shape")
COLLAPSES = ("tensor.collapse_shape", "memref.collapse_shape")
_SIZE_OPERANDS = {"tensor.generate": 0, "tensor.splat": 1, "memref.view": 2}
"""Where the dynamic sizes start, for the ops that `shape_of` does not look through."""


@plain_pattern("tensor.dim", "memref.dim")
def forward_size(op: Operation) -> Outcome:
    """The size is static, or else is that which the array's producer was given."""
    array, axis = op.operands[0], constant_int(op.operands[1])
    if axis is None or not 0 <= axis < rank(array.type):
        return None
    cast = plain_producer(array, "tensor.cast", "memref.cast")
    size = shape_of(array, depth=1)[axis]
    if cast is not None and not isinstance(size, int):
        size = shape_of(cast.operands[0], depth=0)[axis]
    if (maker := plain_producer(array, *_SIZE_OPERANDS)) is not None:
        size = mixed(sizes(array.type), maker.operands[_SIZE_OPERANDS[maker.name] :], as_given)[axis]
    return None if Size(array, axis) in leaves(size) else Emitter.at(op).index(size)


@plain_pattern("tensor.rank", "memref.rank")
def compute_rank(op: Operation) -> Outcome:
    return Emitter.at(op).index(rank(op.operands[0].type))


@plain_pattern("tensor.cast", "memref.cast")
def join_casts(op: Operation) -> Outcome:
    source, type = op.operands[0], op.results[0].type
    if source.type == type:
        return source
    inner = plain_producer(source, op.name)
    if inner is None or not compatible(inner.operands[0].type, type):
        return None
    return checked(shaped.cast(Emitter.at(op), inner.operands[0], type))


@plain_pattern("tensor.extract_slice", "memref.subview", "tensor.insert_slice")
def skip_whole_slice(op: Operation) -> Outcome:
    source, window = op.operands[0], Window.of(op)
    whole = op.operands[1] if op.name == "tensor.insert_slice" else source
    is_whole = window == Window.dense([0] * rank(whole.type), shape_of(whole))
    if not is_whole or rank(source.type) != rank(op.results[0].type):
        return None
    return checked(shaped.cast(Emitter.at(op), source, op.results[0].type))


def has_constant_operands(op: Operation, window: Window) -> bool:
    """Whether a slice takes a constant as an operand, which its attributes could hold."""
    if 0 in window.steps or any(isinstance(x, int) and x < 0 for x in (*window.offsets, *window.sizes)):
        return False
    return any(constant_int(x) is not None for group in segments(op)[-3:] for x in group)


@plain_pattern("tensor.extract_slice", "memref.subview")
def make_slice_static(op: Operation) -> Outcome:
    window, type = Window.of(op, as_given), op.results[0].type
    if not has_constant_operands(op, window):
        return None
    emit = Emitter.at(op)
    part = checked(shaped.take(emit, op.operands[0], window, kept_axes(op, type)))
    return None if part is None else checked(shaped.cast(emit, part, type))


@plain_pattern("tensor.empty", "memref.alloc", "memref.alloca")
def make_sizes_static(op: Operation) -> Outcome:
    type = op.results[0].type
    if not is_tensor(type) and not is_row_major(type):
        return None
    shape = mixed(sizes(type), op.operands, as_given)
    if static_part(shape) == sizes(type) or any(isinstance(size, int) and size < 0 for size in shape):
        return None
    emit = Emitter.at(op)
    if is_tensor(type):
        return shaped.cast(emit, shaped.empty(emit, shape, element_type(type)), type)
    dynamic = emit.split(shape)[1]
    properties = op.properties | {"operandSegmentSizes": segment_sizes(len(dynamic), 0)}
    return shaped.cast(emit, emit.value(op.name, dynamic, memref_type(shape, element_type(type)), **properties), type)


@plain_pattern(*EXPANSIONS, *COLLAPSES)
def cancel_reshapes(op: Operation) -> Outcome:
    source, type = op.operands[0], op.results[0].type
    if source.type == type:
        return source
    inner = plain_producer(source, *(COLLAPSES if op.name in EXPANSIONS else EXPANSIONS))
    if inner is None or inner.operands[0].type != type:
        return None
    # Two dynamic sizes could be split in another way than they were merged.
    is_determined = sizes(type).count(None) <= 1 and 0 not in sizes(type)
    is_inverse = op.name in COLLAPSES and get(op, "reassociation") == get(inner, "reassociation")
    return inner.operands[0] if is_determined or is_inverse else None


@plain_pattern(*EXPANSIONS, *COLLAPSES)
def join_reshapes(op: Operation) -> Outcome:
    inner = plain_producer(op.operands[0], op.name)
    if inner is None:
        return None
    coarse, fine = (inner, op) if op.name in EXPANSIONS else (op, inner)
    parts = get(fine, "reassociation")
    groups = [[axis for part in group for axis in parts[part]] for group in get(coarse, "reassociation")]
    properties = op.properties | {"reassociation": to_attribute(groups)}
    operands = [inner.operands[0], *op.operands[1:]]
    return checked(Emitter.at(op).value(op.name, operands, op.results[0].type, **properties))


PATTERNS = (
    *(forward_size, compute_rank, join_casts, skip_whole_slice, make_slice_static, make_sizes_static),
    *(cancel_reshapes, join_reshapes),
)
