"""The sizes, the subscripts and the element types of tensors and memrefs."""

import math

from xdsl.dialects.builtin import DYNAMIC_INDEX
from xdsl.ir import Operation

from glow.dialects.attributes import get
from glow.dialects.checks import checks
from glow.dialects.extensions.common import require
from glow.dialects.types import compatible, element_type, is_static, rank, sizes, static_sizes

_SLICED_OPERAND = {
    "tensor.extract_slice": 0,
    "tensor.insert_slice": 1,
    "tensor.parallel_insert_slice": 1,
    "memref.subview": 0,
}
_INDEXED_OPERAND = {"tensor.extract": 0, "tensor.insert": 1, "memref.prefetch": 0, "memref.atomic_rmw": 1}


@checks(*_SLICED_OPERAND)
def _slice(op: Operation) -> None:
    whole = op.operands[_SLICED_OPERAND[op.name]].type
    part = op.operands[0].type if op.name.endswith("insert_slice") else op.results[0].type
    offsets, lengths, steps = lists = [get(op, f"static_{part}") for part in ("offsets", "sizes", "strides")]
    require({rank(whole)} == set(map(len, lists)), "expected an offset, a size and a stride for each dimension")
    counts = [entries.count(DYNAMIC_INDEX) for entries in lists]
    require(counts == get(op, "operandSegmentSizes")[-3:], "expected an operand for each dynamic entry")
    for axis, (size, offset, length, step) in enumerate(zip(sizes(whole), offsets, lengths, steps)):
        reached = [] if offset == DYNAMIC_INDEX or length == 0 else [offset]
        if reached and DYNAMIC_INDEX not in (length, step):
            reached.append(offset + (length - 1) * step)
        is_inside = all(position >= 0 and (size is None or position < size) for position in reached)
        require(is_inside and not DYNAMIC_INDEX < length < 0, "the slice runs out of bounds in dimension {}", axis)
    remaining = list(sizes(part))
    for length in lengths:
        if remaining[:1] == [None if length == DYNAMIC_INDEX else length]:
            del remaining[0]
        else:
            require(length == 1, "the sizes do not match {}", part)
    require(not remaining, "the sizes do not match {}", part)
    require(element_type(part) == element_type(whole), "the element types must be the same")


@checks("tensor.collapse_shape", "tensor.expand_shape", "memref.collapse_shape", "memref.expand_shape")
def _reshape(op: Operation) -> None:
    source, result = op.operands[0].type, op.results[0].type
    narrow, wide = (result, source) if op.name.endswith("collapse_shape") else (source, result)
    groups = get(op, "reassociation")
    valid = element_type(source) == element_type(result) and len(groups) == rank(narrow)
    if valid and groups:
        valid = all(groups) and [axis for group in groups for axis in group] == list(range(rank(wide)))
        for size, group in zip(sizes(narrow), groups if valid else ()):
            parts = [sizes(wide)[axis] for axis in group]
            valid &= size == (None if None in parts else math.prod(parts))
    require(valid and (groups or set(sizes(wide)) <= {1}), "cannot reshape {} to {}", source, result)


@checks("tensor.expand_shape", "memref.expand_shape")
def _output_shape(op: Operation) -> None:
    given, type = get(op, "static_output_shape"), op.results[0].type
    require(given.count(DYNAMIC_INDEX) == len(op.operands) - 1, "expected an operand for each dynamic size")
    agrees = all(size is None or entry in (size, DYNAMIC_INDEX) for size, entry in zip(sizes(type), given))
    require(agrees and len(given) == rank(type), "the output_shape does not match {}", type)


@checks(*_INDEXED_OPERAND)
def _subscripts(op: Operation) -> None:
    array, *subscripts = op.operands[_INDEXED_OPERAND[op.name] :]
    require(len(subscripts) == rank(array.type), "expected an index for each dimension")


@checks("tensor.empty", "bufferization.alloc_tensor")
def _dynamic_sizes(op: Operation) -> None:
    given, copied, *_ = get(op, "operandSegmentSizes") or (len(op.operands), 0)
    needed = 0 if copied else sizes(op.results[0].type).count(None)
    require(given == needed, "expected {} operands for dynamic sizes, but found {}", needed, given)


@checks("tensor.from_elements")
def _from_elements(op: Operation) -> None:
    type = op.results[0].type
    is_full = is_static(type) and math.prod(static_sizes(type)) == len(op.operands)
    require(is_full, "expected an operand for each element")


@checks("tensor.cast")
def _cast(op: Operation) -> None:
    source, target = op.operands[0].type, op.results[0].type
    require(compatible(source, target), "cannot cast {} to {}", source, target)


@checks("tensor.concat")
def _concat(op: Operation) -> None:
    require(get(op, "dim") >= 0, "the dimension must not be negative")
