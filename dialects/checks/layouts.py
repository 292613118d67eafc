"""The type of a view must not promise strides or an offset that the view does not have, since users rely on it."""

from collections.abc import Sequence
from itertools import pairwise

from xdsl.dialects.builtin import DYNAMIC_INDEX
from xdsl.ir import Attribute, Operation

from glow.dialects.attributes import get
from glow.dialects.checks import checks
from glow.dialects.extensions.common import require
from glow.dialects.types import element_type, is_strided, rank, sizes, static_layout, static_product

Entries = Sequence[int | None]


def _entries(op: Operation, name: str) -> Entries:
    return [None if entry == DYNAMIC_INDEX else entry for entry in get(op, name)]


def _require_layout(type: Attribute, shape: Entries, strides: Entries, offset: int | None) -> None:
    """The stride of an axis of size 1 does not matter."""
    if not is_strided(type) or 0 in shape:
        return
    promised, start = static_layout(type)
    actual = [stride for stride, size in zip(strides, shape) if size != 1]
    pairs = [(start, offset), *zip((stride for stride, size in zip(promised, sizes(type)) if size != 1), actual)]
    shown = ", ".join("?" if entry is None else str(entry) for entry in strides)
    message = "the view has the strides [{}] and the offset {}, which {} does not say"
    require(
        all(said in (None, known) for said, known in pairs), message, shown, "?" if offset is None else offset, type
    )


def _source_layout(op: Operation) -> tuple[Entries, int | None]:
    require(is_strided(op.operands[0].type), "expected a memref with strides")
    return static_layout(op.operands[0].type)


@checks("memref.subview")
def _subview(op: Operation) -> None:
    strides, offset = _source_layout(op)
    moves = [offset, *map(static_product, zip(_entries(op, "static_offsets"), strides))]
    start = None if None in moves else sum(move or 0 for move in moves)
    steps = list(map(static_product, zip(_entries(op, "static_strides"), strides)))
    _require_layout(op.results[0].type, _entries(op, "static_sizes"), steps, start)


@checks("memref.collapse_shape")
def _collapse(op: Operation) -> None:
    if not is_strided(op.operands[0].type):
        return
    (strides, offset), shape, steps = _source_layout(op), sizes(op.operands[0].type), []
    for group in get(op, "reassociation"):
        axes = [axis for axis in group if shape[axis] != 1] or group[-1:]
        for outer, inner in pairwise(axes):
            span = static_product([shape[inner], strides[inner]])
            require(None in (span, strides[outer]) or span == strides[outer], "the axes to merge are not contiguous")
        steps.append(strides[axes[-1]])
    _require_layout(op.results[0].type, sizes(op.results[0].type), steps, offset)


@checks("memref.expand_shape")
def _expand(op: Operation) -> None:
    if not is_strided(op.operands[0].type):
        return
    (strides, offset), shape, steps = _source_layout(op), sizes(op.results[0].type), []
    for group, stride in zip(get(op, "reassociation"), strides):
        steps += [static_product([stride, *shape[axis + 1 : group[-1] + 1]]) for axis in group]
    _require_layout(op.results[0].type, shape, steps or [1] * len(shape), offset)


@checks("memref.cast", "memref.memory_space_cast")
def _cast(op: Operation) -> None:
    source, target = op.operands[0].type, op.results[0].type
    if is_strided(source) and is_strided(target):
        (strides, offset), (steps, start) = static_layout(source), static_layout(target)
        pairs = [(offset, start), *((a, b) for a, b, size in zip(strides, steps, sizes(source)) if size != 1)]
        require(all(None in (a, b) or a == b for a, b in pairs), "cannot cast {} to {}", source, target)


@checks("memref.reinterpret_cast")
def _reinterpret(op: Operation) -> None:
    type = op.results[0].type
    offsets, shape, strides = lists = [_entries(op, f"static_{part}") for part in ("offsets", "sizes", "strides")]
    require(
        list(map(len, lists)) == [1, rank(type), rank(type)],
        "expected an offset, and for each axis a size and a stride",
    )
    counts = [entries.count(None) for entries in lists]
    require(counts == get(op, "operandSegmentSizes")[1:], "expected an operand for each dynamic entry")
    require(element_type(type) == element_type(op.operands[0].type), "the element types must be the same")
    require(all(said in (None, size) for said, size in zip(sizes(type), shape)), "the sizes do not match {}", type)
    require(is_strided(type), "expected a result with strides")
    _require_layout(type, sizes(type), strides, offsets[0])


@checks("memref.extract_strided_metadata")
def _metadata(op: Operation) -> None:
    source, base = op.operands[0].type, op.results[0].type
    fits = len(op.results) == 2 + 2 * rank(source) and not rank(base) and element_type(base) == element_type(source)
    require(fits, "expected a buffer of rank 0, an offset, and a size and a stride for each axis")
