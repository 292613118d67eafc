"""Gathering, scattering and bit casts as loops, and a tensor whose rank a cast has only hidden as that tensor."""

from collections.abc import Sequence

from xdsl.dialects.builtin import TensorType, UnrankedTensorType
from xdsl.ir import Operation, SSAValue

from glow.dialects import shaped
from glow.dialects.attributes import get
from glow.dialects.emitter import Emitter, Values
from glow.dialects.index import Dim
from glow.dialects.patterns import CHANGED_IN_PLACE, Outcome
from glow.dialects.shapes import producer, shape_of
from glow.dialects.structured import Access, Read, Tracer
from glow.dialects.types import INDEX, compatible, element_type, rank
from glow.passes.common.decompositions import decomposes


def _takes_unranked(op: Operation) -> bool:
    return isinstance(op.operands[0].type, UnrankedTensorType)


@decomposes("tensor.cast", "tensor.dim", "tensor.rank", "tensor.reshape", when=_takes_unranked)
def _with_rank(op: Operation) -> Outcome:
    cast = producer(op.operands[0], "tensor.cast")
    if cast is None:
        return None
    if op.name == "tensor.cast" and not compatible(cast.operands[0].type, op.results[0].type):
        return None
    op.operands[0] = cast.operands[0]
    return CHANGED_IN_PLACE


@decomposes("tensor.rank")
def _rank(op: Operation) -> Outcome:
    type = op.operands[0].type
    return Emitter.at(op).index(rank(type)) if isinstance(type, TensorType) else None


@decomposes("tensor.bitcast")
def _bitcast(op: Operation) -> Outcome:
    emit, (source,), type = Emitter.at(op), op.operands, op.results[0].type
    if not (isinstance(source.type, TensorType) and isinstance(type, TensorType)):
        return None
    tracer = Tracer(emit, shape_of(source))
    element = tracer.body.pure("arith.bitcast", [tracer.read(Access(source, tracer.point))], element_type(type))
    return shaped.cast(emit, tracer.generate(shape_of(source), element), type)


def _place(
    emit: Emitter, whole: SSAValue, indices: SSAValue, axes: list[int], point: Sequence[Dim], read: Read
) -> list[SSAValue]:
    """Where in `whole` an element of the gathered or scattered parts lies. The parts may lack the indexed axes."""
    outer, inner = point[: rank(indices.type) - 1], list(point[rank(indices.type) - 1 :])
    if len(inner) < rank(whole.type):
        for axis in axes:
            inner.insert(axis, 0)
    subscripts = emit.indices(inner)
    for position, axis in enumerate(axes):
        given = read(Access(indices, (*outer, position)))
        subscripts[axis] = given if given.type == INDEX else emit.pure("arith.index_cast", [given], INDEX)
    return subscripts


@decomposes("tensor.gather")
def _gather(op: Operation) -> Outcome:
    emit, (source, indices), axes, type = Emitter.at(op), op.operands, get(op, "gather_dims"), op.results[0].type
    shape = [*shape_of(indices)[:-1]]
    keeps_axes = rank(type) == len(shape) + rank(source.type)
    shape += [1 if axis in axes else x for axis, x in enumerate(shape_of(source)) if keeps_axes or axis not in axes]
    tracer = Tracer(emit, shape)
    subscripts = _place(tracer.body, source, indices, axes, tracer.point, tracer.read)
    element = tracer.body.pure("tensor.extract", [source, *subscripts], element_type(type))
    return shaped.cast(emit, tracer.generate(shape, element), type)


@decomposes("tensor.scatter")
def _scatter(op: Operation) -> Outcome:
    source, target, indices = op.operands

    def insert(emit: Emitter, point: list[Dim], carried: Values) -> Values:
        def read(access: Access) -> SSAValue:
            operands = [access.value, *emit.indices(access.subscripts)]
            return emit.value("tensor.extract", operands, element_type(access.value.type))

        subscripts = _place(emit, target, indices, get(op, "scatter_dims"), point, read)
        return [emit.value("tensor.insert", [read(Access(source, tuple(point))), *carried, *subscripts], target.type)]

    return Emitter.at(op).loops(shape_of(source), insert, [target])
