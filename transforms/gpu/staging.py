"""Makes the threads of a block copy the two factors of a contraction to shared memory, and multiply from there.

    %0 = vector.contract ... %a, %b, %sums : vector<64x16xf32>, vector<16x64xf32> into vector<64x64xf32>
becomes
    vector.transfer_write %a, %tile_a : ..., memref<16x68xf32, #gpu.address_space<workgroup>>
    vector.transfer_write %b, %tile_b ...
    %0 = scf.for %k = %c0 to %c16 step %c1 ... { 2 x vector.transfer_read; vector.contract ... }

Whatever computes a factor runs once for each element, on its way: gathering a window, or decoding a weight.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.ir import Operation, SSAValue

from glow.dialects.affine import identity
from glow.dialects.emitter import Emitter, uniform_attribute
from glow.dialects.extensions.vector import ContractOp
from glow.dialects.index import Dim, Shape
from glow.dialects.shapes import loop_arguments, producer
from glow.dialects.structured import WIDENINGS, Access
from glow.dialects.types import element_type, like
from glow.targets.tensor_cores import MEMBERS, MMA_COLUMNS, PAIR, RUNS
from glow.transforms.base import require, transformation
from glow.transforms.editing import discard, terminator_of
from glow.transforms.gpu.elements import MOVES
from glow.transforms.gpu.layouts import factors_of
from glow.transforms.gpu.shared_memory import allocate_shared
from glow.transforms.vectors import Vectors


@transformation("glow.promote_factors", on="any")
def promote_factors(
    op: Operation,
    step: int = 1,
    depth_last: bool | Sequence[bool] = False,
    padding: int | Sequence[int] = 0,
    run: int = PAIR,
) -> tuple[Operation, Operation, Operation]:
    """Gives the write of the factor that has the rows, that of the other, and the contraction for `step` terms.

    The sum runs along the first axis of a tile, or with `depth_last` along the last. The last axis gets `padding` more
    elements, which puts the rows in different banks. Either may be a list, with an entry for each factor. A factor that
    is only widened is stored narrow. With the `run` that `use_tensor_cores` will get, the rows of the second tile are
    reordered so that those of one instruction lie side by side.
    """
    depth = summed_loop(op)
    assert isinstance(op, ContractOp)
    require(step > 0 and op.extents[depth] % step == 0, f"the step must divide its {op.extents[depth]} terms")
    orders, paddings = ([x, x] if isinstance(x, int) else list(x) for x in (depth_last, padding))
    require(len(orders) == len(paddings) == 2, "a list needs an entry for each of the two factors")
    require(min(paddings) >= 0, "the padding is negative")
    require(run in RUNS, f"the run must be one of {list(RUNS)}")
    emit = Emitter.at(op)
    tiles, writes = {}, []
    for (factor, loops), is_depth_last, extra, own_run in zip(factors_of(op), orders, paddings, (PAIR, run)):
        order = sorted(loops, key=lambda position: (position == depth) == is_depth_last)
        tiles[factor, tuple(loops)] = _stored(emit, factor, {x: op.extents[x] for x in loops}, order, extra, own_run)
        assert op.prev_op is not None
        writes.append(op.prev_op)

    steps, inner, first = emit.open_for(0, op.extents[depth], step, [op.acc])
    factors = [
        tiles[factor, tuple(loops)].read(inner, depth, first, step) for factor, loops in zip(op.operands, op.loops[:2])
    ]
    smaller = inner.op(op.name, [*factors, *loop_arguments(steps)], op.result_types, **op.properties)
    smaller.attributes.update(op.attributes)
    terminator_of(steps).operands = smaller.results
    discard(op, steps.results)
    return writes[0], writes[1], smaller


def summed_loop(op: Operation) -> int:
    require(isinstance(op, ContractOp), f"it is not a {ContractOp.name}")
    assert isinstance(op, ContractOp)
    reduced = set(op.extents) - set(op.loops[2])
    require(len(reduced) == 1 and all(reduced <= set(x) for x in op.loops[:2]), "it does not sum along just one loop")
    return reduced.pop()


@dataclass(frozen=True)
class _Tile:
    buffer: SSAValue
    sizes: dict[int, int]
    """By loop, in the order of the factor's axes."""
    order: Sequence[int]
    """The loop of each axis of the buffer."""
    widening: Operation | None

    def read(self, emit: Emitter, depth: int, first: Dim, count: int) -> SSAValue:
        vectors = Vectors(emit, self.sizes | {depth: count})
        subscripts = tuple(vectors.lane(x) + (first if x == depth else 0) for x in self.order)
        part = vectors.read(Access(self.buffer, subscripts), tuple(self.sizes))
        if self.widening is None:
            return part
        return emit.value(self.widening.name, [part], like(part.type, element_type(self.widening.results[0].type)))


def _stored(
    emit: Emitter, factor: SSAValue, sizes: dict[int, int], order: Sequence[int], padding: int, run: int
) -> _Tile:
    """The write is the last op that it emits."""
    stored, widening = _before_widening(emit, factor)
    *outer, last = (sizes[position] for position in order)
    shape, vectors = [*outer, last + padding], Vectors(emit, sizes)
    buffer = allocate_shared(emit, shape, element_type(stored.type), _by_instruction(shape, run))
    vectors.write(Access(buffer, tuple(map(vectors.lane, order))), stored, tuple(sizes))
    return _Tile(buffer, sizes, order, widening)


def _by_instruction(shape: Sequence[int], run: int) -> Shape:
    """An instruction takes a pair from each run of rows. Those would share their banks if they stayed in place."""
    if run == PAIR:
        return ()
    group = MEMBERS * run
    require(shape[0] % group == 0, f"a run of {run} needs a tile whose rows are a multiple of {group}")
    row, *others = identity(len(shape))
    return row // group * group + row % run // PAIR * MMA_COLUMNS + row // run % MEMBERS * PAIR + row % PAIR, *others


def _before_widening(emit: Emitter, factor: SSAValue) -> tuple[SSAValue, Operation | None]:
    """The zeros past the end of a sum are put in after the widening, and can as well be narrow."""
    present, mask = without_zeros(factor)
    widening = producer(present, *WIDENINGS)
    if widening is None:
        return factor, None
    (narrow,) = widening.operands
    return narrow if mask is None else emit.select(mask, narrow, emit.constant(0, narrow.type)), widening


def without_zeros(vector: SSAValue) -> tuple[SSAValue, SSAValue | None]:
    """If a mask picks between another vector and zeros: that vector, and the mask."""
    select = producer(vector, "arith.select")
    return (select.operands[1], select.operands[0]) if select and _is_zero(select.operands[2]) else (vector, None)


def _is_zero(value: SSAValue) -> bool:
    if (move := producer(value, *MOVES)) is not None:
        return _is_zero(move.operands[0])
    constant = producer(value, "arith.constant")
    return constant is not None and constant.properties["value"] == uniform_attribute(0, value.type)
