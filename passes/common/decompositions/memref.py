"""Growing a buffer as a copy, rare views as `memref.reinterpret_cast`, and an atomic update as one with a body."""

from xdsl.ir import Block, Operation

from glow.dialects import shaped
from glow.dialects.attributes import get
from glow.dialects.emitter import Emitter
from glow.dialects.extensions.memref import ATOMIC_KINDS
from glow.dialects.index import Dim, minimum, symbol
from glow.dialects.patterns import Outcome
from glow.dialects.shapes import Window, literal, mixed, shape_of
from glow.dialects.types import INDEX, element_type, is_memref, memref_type, rank, sizes, static_layout
from glow.passes.common.decompositions import decomposes


@decomposes("memref.distinct_objects")
def _promise(op: Operation) -> Outcome:
    return op.operands


@decomposes("memref.realloc")
def _reallocated(op: Operation) -> Outcome:
    emit, old, type = Emitter.at(op), op.operands[0], op.results[0].type
    shape = mixed(sizes(type), op.operands[1:], literal)
    new, kept = shaped.allocate(emit, shape, element_type(type)), Window.dense([0], [minimum(*shape, *shape_of(old))])
    emit.op("memref.copy", [shaped.take(emit, old, kept), shaped.take(emit, new, kept)])
    emit.op("memref.dealloc", [old])
    return shaped.cast(emit, new, type)


@decomposes("memref.reshape")
def _reshaped(op: Operation) -> Outcome:
    emit, (source, shape), type = Emitter.at(op), op.operands, op.results[0].type
    return shaped.reinterpret_as_listed(emit, source, shape, sizes(type)) if is_memref(type) else None


@decomposes("memref.transpose")
def _transposed(op: Operation) -> Outcome:
    emit, (source,), type = Emitter.at(op), op.operands, op.results[0].type
    count, order = rank(type), [result.position for result in get(op, "permutation").data.results]
    types = [memref_type((), element_type(type)), *[INDEX] * (1 + 2 * count)]
    base, offset, *parts = emit.op("memref.extract_strided_metadata", [source], types).results
    shape, strides = ([values[axis] for axis in order] for values in (parts[:count], parts[count:]))
    static_strides, static_offset = static_layout(type)
    pairs = zip([static_offset, *sizes(type), *static_strides], [offset, *shape, *strides])
    dims: list[Dim] = [symbol(value) if static is None else static for static, value in pairs]
    window = Window((dims[0],), tuple(dims[1 : 1 + count]), tuple(dims[1 + count :]))
    return shaped.windowed(emit, "memref.reinterpret_cast", [base], window, type)


@decomposes("memref.atomic_rmw")
def _atomic(op: Operation) -> Outcome:
    (value, *place), kind = op.operands, ATOMIC_KINDS[get(op, "kind")]
    body = Emitter(Block(arg_types=[value.type]), op.location)
    combiner = f"arith.{kind}" if kind.endswith(("f", "i")) else f"arith.{kind}i"
    updated = value if kind == "assign" else body.pure(combiner, [body.block.args[0], value])
    body.op("memref.atomic_yield", [updated])
    return Emitter.at(op).op("memref.generic_atomic_rmw", place, [value.type], body.block).results
