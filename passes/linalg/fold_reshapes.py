from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from glow.analysis.nests import channel_loop, inner_loop
from glow.dialects import shaped
from glow.dialects.attributes import get
from glow.dialects.emitter import Emitter
from glow.dialects.index import Dim, Expr, Loop, Shape, as_loop, at, dot, is_nonnegative, row_major_strides
from glow.dialects.patterns import Outcome, apply_patterns, pattern
from glow.dialects.rewriting import users
from glow.dialects.shapes import producer, shape_of
from glow.dialects.structured import Access, Structured, Tracer
from glow.dialects.tracing import remembering_traces
from glow.dialects.types import element_type, rank, sizes
from glow.dialects.weights import constant_attribute
from glow.passes.base import FunctionPass
from glow.transforms.rebuilding import rebuild, rewritable

RESHAPES = ("tensor.expand_shape", "tensor.collapse_shape")
MAX_LOOPS = 10
"""An op is not split any further than this."""


@dataclass(frozen=True)
class FoldReshapes(FunctionPass):
    """Makes structured ops read through reshapes, which otherwise stand in the way of fusion and layout changes.

    A loop that walks several collapsed axes is split into one for each, so the collapse sinks below the op, until it
    meets an expansion. A contraction's loop is split likewise if its result is expanded for an elementwise op, which
    can then be its epilogue. A reshape stays where it would split the loop that becomes vector lanes, a reduction or an
    axis of constant weights, and where reading through it would need a division or a multiplication by a dynamic size.

        %1 = tensor.expand_shape %0 [[0, 1]] : tensor<12xf32> into tensor<3x4xf32>
        linalg.generic {indexing_maps = [(i, j) -> (i, j), ...]} ins(%1)
    becomes
        linalg.generic {indexing_maps = [(i, j) -> (i * 4 + j), ...]} ins(%0)
    """

    name = "fold-reshapes"

    @remembering_traces()
    def run(self, function: FuncOp) -> None:
        apply_patterns(function, [read_through_reshapes], visit_new_ops=False)


def _beside_reshape(op: Operation) -> Structured | None:
    is_near = any(producer(operand, *RESHAPES) for operand in op.operands) or _expansion_after(op)
    return rewritable(op) if is_near else None


@pattern(_beside_reshape)
def read_through_reshapes(op: Structured) -> Outcome:
    sources = [_source(access, op.extents) for access in op.read_inputs]
    splits = {position: parts for source in sources for position, parts in _splits(op, source).items()}
    if not splits and op.is_contraction and (expansion := _expansion_after(op.op)):
        splits = _loop_parts(op, op.output, expansion, expansion.results[0])
    if splits and len(op.extents) + sum(map(len, splits.values())) <= MAX_LOOPS:
        return _with_split_loops(op, splits)
    if sources == op.read_inputs:
        return None
    return rebuild(op, _read)


def _expansion_after(op: Operation) -> Operation | None:
    """That of its result, or of a cast of that, if only elementwise ops use it."""
    user = op.results[0].get_user_of_unique_use() if len(op.results) == 1 else None
    if user is None:
        return None
    if user.name == "tensor.expand_shape":
        readers = map(Structured.of, users(user.results[0]))
        return user if all(reader is not None and reader.is_elementwise for reader in readers) else None
    cast = rewritable(user)
    is_cast = cast is not None and [x.subscripts for x in cast.inputs] == [cast.output.subscripts]
    return _expansion_after(user) if is_cast else None


def _read(tracer: Tracer, access: Access) -> SSAValue:
    return tracer.read(_source(access, tracer.extents))


def _source(access: Access, extents: Sequence[Dim]) -> Access:
    """The same element, in the tensor before any reshapes."""
    reshape = producer(access.value, *RESHAPES)
    if reshape is None:
        return access
    source = reshape.operands[0]
    expands = reshape.name == "tensor.expand_shape"
    wide = sizes(access.value.type if expands else source.type)
    subscripts: list[Dim] = [0] * rank(source.type)
    for narrow, group in enumerate(get(reshape, "reassociation")):
        moving = [axis for axis in group if wide[axis] != 1] or group[:1]
        if any(wide[axis] is None for axis in moving[1:]):
            return access
        strides = [stride for stride in row_major_strides([wide[axis] or 0 for axis in moving]) if type(stride) is int]
        if expands:
            subscripts[narrow] = dot((access.subscripts[axis] for axis in moving), strides)
        elif (parts := _separated(access.subscripts[narrow], strides, extents)) is not None:
            for axis, part in zip(moving, parts):
                subscripts[axis] = part
        else:
            return access
    return _source(Access(source, tuple(subscripts)), extents)


def _separated(position: Dim, strides: Sequence[int], extents: Sequence[Dim]) -> list[Dim] | None:
    """The subscripts of a position, if they can be had without dividing."""
    if len(strides) == 1:
        return [position]
    stride = strides[0]
    terms = position.terms if isinstance(position, Expr) else {}
    constant = position.constant if isinstance(position, Expr) else position
    if stride == 0 or not all(isinstance(atom, Loop) and weight > 0 for atom, weight in terms.items()):
        return None
    whole = {atom: weight // stride for atom, weight in terms.items() if weight % stride == 0}
    first = Expr(whole, constant // stride) if whole else constant // stride
    rest = position - first * stride
    (largest_rest,) = at([rest], [extent - 1 for extent in extents])
    if not is_nonnegative(stride - 1 - largest_rest):
        return None
    others = _separated(rest, strides[1:], extents)
    return None if others is None else [first, *others]


def _splits(op: Structured, access: Access) -> dict[int, Shape]:
    """By loop, the extents that would let the op read through a collapse."""
    collapse = producer(access.value, "tensor.collapse_shape")
    return {} if collapse is None else _loop_parts(op, access, collapse, collapse.operands[0])


def _loop_parts(op: Structured, access: Access, reshape: Operation, expanded: SSAValue) -> dict[int, Shape]:
    """For an access to the collapsed side of the reshape. There are none unless all loops allow it."""
    shape = shape_of(expanded)
    groups = get(reshape, "reassociation")
    splits = {}
    for subscript, group in zip(access.subscripts, groups):
        parts = tuple(shape[axis] for axis in group if shape[axis] != 1)
        if len(parts) <= 1:
            continue
        position = as_loop(subscript)
        if position is None or position in _whole_loops(op) or not all(isinstance(part, int) for part in parts[1:]):
            return {}
        is_lanes = position == inner_loop(op) and group is groups[-1]
        if is_lanes:
            return {}
        splits[position] = parts
    return splits


def _whole_loops(op: Structured) -> set[int]:
    """The loops that are never split: the reductions, a contraction's channels, and those of constant weights."""
    loops = set(op.reduction_loops)
    if (channel := channel_loop(op)) is not None:
        loops.add(channel)
    if op.is_contraction and constant_attribute(op.inputs[1].value) is not None:
        loops |= op.inputs[1].loops
    return loops


def _with_split_loops(op: Structured, splits: Mapping[int, Shape]) -> SSAValue:
    emit = Emitter.at(op.op)
    groups: list[Shape] = []
    for subscript, size in zip(op.output.subscripts, shape_of(op.output.value)):
        position = as_loop(subscript)
        groups.append((size,) if position is None else splits.get(position, (size,)))
    shape = [size for group in groups for size in group]

    def joined(tracer: Tracer) -> Shape:
        variables = iter(tracer.point)
        return tuple(dot([next(variables) for _ in group], row_major_strides(group)) for group in groups)

    tracer = Tracer(emit, shape, [op.extents[position] for position in op.reduction_loops])
    point = op.point_writing(joined(tracer))
    for position, variable in zip(op.reduction_loops, tracer.point[len(shape) :]):
        point[position] = variable
    read = partial(_read, tracer)
    if op.is_elementwise:
        (element,) = op.evaluate(tracer.body, point, read)
        result = tracer.generate(shape, element)
    else:
        accumulator = tracer.accumulator(element_type(op.output.value.type))
        (element,) = op.evaluate(tracer.body, point, read, [accumulator])
        # Fusion makes one op of this copy and of the fill that it usually reads.
        copy = Tracer(emit, shape)
        start = copy.generate(shape, _read(copy, Access(op.output.value, joined(copy))))
        result = tracer.finish([Access(start, tracer.point[: len(shape)])], [element]).results[0]
    bounds = accumulate(map(len, groups), initial=0)
    collapsed = shaped.collapse(emit, result, [list(range(low, high)) for low, high in pairwise(bounds)])
    return shaped.cast(emit, collapsed, op.output.value.type)
