"""What the passes of this stage share: finding structured ops, and building one again with other reads."""

from collections.abc import Callable, Sequence

from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Operation, OpResult, SSAValue

from glow.dialects import shaped
from glow.dialects.attributes import get, to_attribute
from glow.dialects.emitter import Emitter
from glow.dialects.index import Expr, Loop, Shape, as_loop, loops_in
from glow.dialects.module import is_kernel
from glow.dialects.rewriting import users
from glow.dialects.schedule import FUSED_ATTRIBUTE, SCHEDULE_ATTRIBUTE
from glow.dialects.shapes import shape_of
from glow.dialects.structured import Access, Structured, Tracer, fill
from glow.dialects.types import element_type, is_memref, rank


def rewritable(op: object) -> Structured | None:
    """A regular structured op on tensors, about which nothing has been decided yet."""
    structured = Structured.of(op)  # type: ignore[arg-type]
    if structured is None or not structured.is_regular or any(is_memref(x.type) for x in structured.op.operands):
        return None
    function = structured.op.parent_op()
    decided = {SCHEDULE_ATTRIBUTE, FUSED_ATTRIBUTE} & structured.op.attributes.keys()
    touches_memory = any(inner.name == "memref.load" for inner in structured.body.ops)
    return None if decided or touches_memory or (isinstance(function, FuncOp) and is_kernel(function)) else structured


def rewritable_producer(value: SSAValue) -> Structured | None:
    return rewritable(value.op) if isinstance(value, OpResult) else None


def nest_ending_in(last: Operation) -> list[Operation]:
    """The ops that run as one, in order: an init, its reduction, the epilogue, and a pad that they write into."""
    structured = Structured.of(last)
    if last.name == "tensor.pad":
        earlier = last.operands[0].owner if Structured.of(last.operands[0].owner) else None
    elif get(last, FUSED_ATTRIBUTE) == "epilogue":
        # `fuse-epilogues` puts a reduction right before its epilogue, which tells it from the other inputs.
        earlier = last.prev_op
    else:
        earlier = structured.outputs[0].value.owner if structured and structured.outputs else None
        earlier = earlier if isinstance(earlier, Operation) and get(earlier, FUSED_ATTRIBUTE) == "init" else None
    if not isinstance(earlier, Operation) or earlier.parent is not last.parent or len(earlier.results) != 1:
        return [last]
    return [*nest_ending_in(earlier), last] if users(earlier.results[0]) == [last] else [last]


def rebuild(
    op: Structured,
    read: Callable[[Tracer, Access], SSAValue] = Tracer.read,
    order: Sequence[int] | None = None,
    start: SSAValue | None = None,
) -> SSAValue:
    """Emits a `linalg.generic` before `op` that computes the same, with `read` supplying each element of an input.

    With `order`, axis `i` of the result is the old axis `order[i]`, and `start` is the initial value in that layout.
    """
    moved = order is not None
    order = range(rank(op.output.value.type)) if order is None else order
    old_shape = shape_of(op.output.value)
    shape = [old_shape[axis] for axis in order]
    tracer = Tracer(Emitter.at(op.op), shape, [op.extents[position] for position in op.reduction_loops])
    subscripts = tracer.point[: len(shape)]
    point = op.point_writing([subscripts[order.index(axis)] for axis in range(len(shape))])
    for position, variable in zip(op.reduction_loops, tracer.point[len(shape) :]):
        point[position] = variable
    accumulates = op.reads_output or bool(op.reduction_loops)
    accumulators = [tracer.accumulator(element_type(op.output.value.type))] if accumulates else []
    (element,) = op.evaluate(tracer.body, point, lambda access: read(tracer, access), accumulators)
    if not accumulates:
        result = tracer.generate(shape, element)
        # A size that the old type left dynamic may have turned out to be static.
        return result if moved else shaped.cast(tracer.outer, result, op.output.value.type)
    return tracer.finish([Access(start or op.output.value, subscripts)], [element]).results[0]


def started_from(emit: Emitter, shape: Shape, value: float, element: Attribute) -> SSAValue:
    """A constant tensor that is the init of the next reduction."""
    op = fill(emit, emit.constant(value, element), shaped.empty(emit, shape, element))
    op.attributes[FUSED_ATTRIBUTE] = to_attribute("init")
    return op.results[0]


def inner_loop(op: Structured) -> int | None:
    """The loop that walks the last axis of the output that is longer than 1."""
    loops = [position for position in map(as_loop, op.output.subscripts) if position is not None]
    return next((position for position in reversed(loops) if op.extents[position] != 1), None)


def is_bijective(access: Access, op: Structured) -> bool:
    """Whether each point of the op's loops reads an element of its own, and every element is read."""
    loops = [as_loop(s) for s, size in zip(access.subscripts, shape_of(access.value)) if not (s == 0 and size == 1)]
    return len(loops) == len(op.extents) and set(loops) == set(range(len(op.extents)))


def can_be_epilogue(op: Structured, read: Access) -> bool:
    """Whether the op can work on a tile of what it reads there, and store its own as whole vectors."""
    inner = inner_loop(op)
    return op.is_elementwise and is_bijective(read, op) and (inner is None or read.is_contiguous_in(inner))


def channel_loop(op: Structured) -> int | None:
    """The loop of a contraction that is best as vector lanes: a matmul's columns, or a convolution's filters."""
    if not op.is_contraction:
        return None
    data, weights = op.inputs[:2]
    in_order = [position for position in map(as_loop, op.output.subscripts) if position is not None]
    candidates = [position for position in in_order if position in weights.loops]
    linear = {atom for subscript in data.subscripts if isinstance(subscript, Expr) for atom in subscript.terms}
    own = [position for position in candidates if Loop(position) not in linear]
    if own:
        return own[-1]
    # A depthwise convolution shares its channels with the data, but slides a window that the weights do not follow.
    sliding = [loops - weights.loops for loops in map(loops_in, zip(data.subscripts)) if len(loops) > 1]
    return candidates[-1] if candidates and any(sliding) else None
