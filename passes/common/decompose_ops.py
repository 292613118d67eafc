from dataclasses import dataclass

from xdsl.dialects.builtin import ArrayAttr, ModuleOp
from xdsl.dialects.linalg.attrs import IteratorType
from xdsl.ir import Operation, SSAValue

from glow.analysis.transfers import READ, WRITE, mask_counts
from glow.dialects import shaped
from glow.dialects.affine import to_map
from glow.dialects.attributes import get
from glow.dialects.emitter import Emitter, segment_sizes
from glow.dialects.extensions.linalg_packing import Packing
from glow.dialects.extensions.vector import ContractOp, IteratorTypeAttr
from glow.dialects.index import Dim, Shape, loop
from glow.dialects.locations import located
from glow.dialects.module import SCHEDULES_ATTRIBUTE
from glow.dialects.patterns import Outcome, apply_patterns, pattern
from glow.dialects.rewriting import ops_in, replace
from glow.dialects.shapes import Window, mixed, segments, shape_of
from glow.dialects.structured import Access, Tracer, identity_of
from glow.dialects.types import element_type, is_float, is_tensor, is_vector, sizes, static_sizes, vector_type
from glow.passes.base import OperationPass
from glow.support.errors import UnsupportedError
from glow.transforms.vectors import SUMS, Vectors, combiner_named


@dataclass(frozen=True)
class DecomposeOps(OperationPass):
    """Rewrites rare ops as common ones, and drops the scripts that a module holds for `transform-interpreter`.

    Packing becomes a pad and a copy, an outer product a contraction, and a `vector.mask` an operand or a select. A
    tensor that is allocated or materialised is an empty or an inserted one. The scripts for kernels stay.

        %0 = linalg.unpack %tiles inner_dims_pos = [0] inner_tiles = [8] into %y
    becomes
        %0 = linalg.generic {indexing_maps = [(i) -> (i floordiv 8, i mod 8), (i) -> (i)]} ins(%tiles) outs(%y)
    """

    name = "decompose-ops"

    def run(self, root: Operation) -> None:
        ops = ops_in(root)
        for op in ops:
            if op.parent_op() is root and _is_script(op):
                replace(op)
        if any(op.name in _DECOMPOSED for op in ops):
            apply_patterns(root, [_pack, _unpack, _outer_product, _masked, _allocated, _materialized])


_DECOMPOSED = {
    *("linalg.pack", "linalg.unpack", "vector.outerproduct", "vector.mask"),
    *("bufferization.alloc_tensor", "bufferization.materialize_in_destination"),
}


def _is_script(op: Operation) -> bool:
    if isinstance(op, ModuleOp):
        return (
            "transform.with_named_sequence" in op.attributes
            and SCHEDULES_ATTRIBUTE not in op.attributes
            and all(map(_is_script, op.ops))
        )
    return op.name.startswith("transform.")


def _tiles_of(op: Packing) -> dict[int, Dim]:
    return dict(zip(op.tiled_axes, mixed(get(op, "static_inner_tiles"), op.operands[2 + op.is_padded :])))


@pattern("linalg.pack")
def _pack(op: Packing) -> Outcome:
    emit, tiles, (source, target) = Emitter.at(op), _tiles_of(op), op.operands[:2]
    shape, count = shape_of(target), len(op.outer_axes)
    if op.is_padded:
        high = [
            shape[op.outer_axes.index(axis)] * tiles.get(axis, 1) - size if axis in tiles else 0
            for axis, size in enumerate(shape_of(source))
        ]
        source = shaped.pad(emit, source, [0] * count, high, op.operands[2])
    tracer = Tracer(emit, shape)
    within = dict(zip(tiles, tracer.point[count:]))
    subscripts = (tracer.point[op.outer_axes.index(x)] * tiles.get(x, 1) + within.get(x, 0) for x in range(count))
    return tracer.finish([Access(target, tracer.point)], [tracer.read(Access(source, tuple(subscripts)))]).results


@pattern("linalg.unpack")
def _unpack(op: Packing) -> Outcome:
    tiles, (source, target) = _tiles_of(op), op.operands[:2]
    tracer = Tracer(Emitter.at(op), shape_of(target))
    outer = [tracer.point[axis] // tiles.get(axis, 1) for axis in op.outer_axes]
    element = tracer.read(Access(source, (*outer, *(tracer.point[axis] % size for axis, size in tiles.items()))))
    return tracer.finish([Access(target, tracer.point)], [element]).results


@pattern("vector.outerproduct")
def _outer_product(op: Operation) -> Outcome:
    emit, type, (left, right, *start) = Emitter.at(op), op.results[0].type, op.operands
    shape, element = static_sizes(type), element_type(type)
    combiner = combiner_named(op.properties.get("kind"), element)
    if start and combiner in SUMS and is_vector(right.type):
        factors = [
            emit.value("vector.shape_cast", [x], vector_type((*static_sizes(x.type), 1), element))
            for x in (left, right)
        ]
        maps = [to_map(3, tuple(map(loop, loops))) for loops in ((0, 2), (1, 2), (0, 1))]
        kinds = map(IteratorTypeAttr, (IteratorType.PARALLEL, IteratorType.PARALLEL, IteratorType.REDUCTION))
        return emit.value(
            "vector.contract", [*factors, *start], type, indexing_maps=ArrayAttr(maps), iterator_types=ArrayAttr(kinds)
        )
    vectors = Vectors(emit, dict(enumerate(shape)))
    factors = [vectors.noted(left, (0,)), vectors.noted(right, (1,)) if is_vector(right.type) else right]
    product = vectors.apply("arith.mulf" if is_float(type) else "arith.muli", factors, element)
    return emit.pure(combiner, [*start, product]) if start else product


@pattern("vector.mask")
def _masked(op: Operation) -> Outcome:
    emit, (mask, *otherwise), inner = Emitter.at(op), op.operands, op.regions[0].block.first_op
    assert inner is not None
    new = inner.clone()
    if inner.name in (READ, WRITE) and not get(inner, "operandSegmentSizes")[-1]:
        new.operands = [*new.operands, mask]
        new.properties["operandSegmentSizes"] = segment_sizes(*get(inner, "operandSegmentSizes")[:-1], 1)
    elif inner.name == "vector.gather":
        new.operands[-2] = emit.pure("arith.andi", [inner.operands[-2], mask])
    elif inner.name == "vector.multi_reduction":
        element = element_type(inner.operands[0].type)
        neutral = identity_of(combiner_named(inner.properties["kind"], element), element)
        new.operands[0] = emit.select(mask, inner.operands[0], emit.constant(neutral, inner.operands[0].type))
    elif isinstance(inner, ContractOp) and (counts := mask_counts(mask)) is not None:
        new.operands = [*_masked_factors(emit, inner, counts), inner.operands[2]]
    else:
        new.erase()
        raise UnsupportedError(located(op, f"is not supported around '{inner.name}' with this mask"))
    results = emit.insert(new).results
    return emit.select(mask, results[0], otherwise[0]) if otherwise else results


def _masked_factors(emit: Emitter, op: ContractOp, counts: Shape) -> list[SSAValue]:
    """Both get zeros past the end of the sum. The results that are masked off may be anything."""
    summed = [position for position in op.extents if position not in op.loops[2]]
    factors = []
    for factor, loops in zip(op.operands[:2], op.loops):
        vectors = Vectors(emit, {x: op.extents[x] for x in loops}, {x: counts[x] for x in loops if x in summed})
        factors.append(vectors.masked(factor, summed, 0))
    return factors


@pattern("bufferization.alloc_tensor")
def _allocated(op: Operation) -> Outcome:
    dynamic, copy, _ = segments(op)
    type = op.results[0].type
    return copy[0] if copy else Emitter.at(op).value("tensor.empty", dynamic, type)


@pattern("bufferization.materialize_in_destination")
def _materialized(op: Operation) -> Outcome:
    source, target = op.operands
    if not is_tensor(target.type):
        return None
    emit = Emitter.at(op)
    window = Window.dense([0] * len(sizes(source.type)), shape_of(source))
    return shaped.insert(emit, source, target, window)
