"""Emits the ops that create, slice and reshape arrays. Each works on tensors and on memrefs."""

from collections.abc import Sequence

from xdsl.ir import Attribute, Block, Operation, SSAValue

from glow.dialects.attributes import to_attribute
from glow.dialects.emitter import Emitter, segment_sizes
from glow.dialects.index import Dim, Shape, product, row_major_strides, symbol
from glow.dialects.shapes import Window, shape_of
from glow.dialects.types import (
    INDEX,
    Sizes,
    element_type,
    is_row_major,
    is_tensor,
    memref_type,
    sizes,
    static_layout,
    static_part,
    static_product,
    strided_type,
    tensor_type,
)
from glow.dialects.weights import Deferred, elements_attribute
from glow.support.arrays import Array

__all__ = ["allocate", "concatenate", "constant_tensor", "empty", "insert", "pad", "reshape", "take"]


def _dialect(value: SSAValue) -> str:
    return "tensor" if is_tensor(value.type) else "memref"


def _reshaped_type(value: SSAValue, shape: Sequence[object]) -> Attribute:
    return (tensor_type if is_tensor(value.type) else memref_type)(shape, element_type(value.type))


def constant_tensor(emit: Emitter, array: Array | Deferred, element: Attribute, name: str = "weights") -> SSAValue:
    """An `arith.constant` that holds the array.

    >>> print(constant_tensor(emit, np.zeros((2, 3), np.float32), F32).type)
    tensor<2x3xf32>
    """
    elements = elements_attribute(array, element, name)
    return emit.value("arith.constant", (), elements.get_type(), value=elements)


def empty(emit: Emitter, shape: Sequence[Dim], element: Attribute) -> SSAValue:
    """A tensor whose elements are yet to be written.

    >>> print(empty(emit, shape_of(rows), I32).type)
    tensor<?x8xi32>
    """
    return emit.value("tensor.empty", emit.split(shape)[1], tensor_type(shape, element))


def allocate(emit: Emitter, shape: Sequence[Dim], element: Attribute) -> SSAValue:
    """A new row-major buffer.

    >>> print(allocate(emit, [4], F32).type)
    memref<4xf32>
    """
    dynamic = emit.split(shape)[1]
    type = memref_type(shape, element)
    return emit.value("memref.alloc", dynamic, type, operandSegmentSizes=segment_sizes(len(dynamic), 0))


def cast(emit: Emitter, value: SSAValue, type: Attribute) -> SSAValue:
    """The same array, with more or fewer of its sizes static."""
    return value if value.type == type else emit.value(f"{_dialect(value)}.cast", [value], type)


def windowed(emit: Emitter, name: str, arrays: Sequence[SSAValue], window: Window, type: Attribute) -> SSAValue:
    """An op that has static and dynamic offsets, sizes and strides."""
    return _window_op(emit, name, arrays, window, type).results[0]


def _window_op(emit: Emitter, name: str, arrays: Sequence[SSAValue], window: Window, *types: Attribute) -> Operation:
    (offsets, lengths, steps), dynamic = zip(*map(emit.split, (window.offsets, window.sizes, window.steps)))
    return emit.op(
        name,
        [*arrays, *(value for group in dynamic for value in group)],
        types,
        static_offsets=offsets,
        static_sizes=lengths,
        static_strides=steps,
        operandSegmentSizes=segment_sizes(*(1 for _ in arrays), *map(len, dynamic)),
    )


def take(emit: Emitter, value: SSAValue, window: Window, axes: Sequence[int] | None = None) -> SSAValue:
    """A slice of a tensor, or a subview of a memref. Of its axes only `axes` remain.

    >>> print(take(emit, a, Window.dense([1, 0], [1, 8]), axes=[1]).type)
    tensor<8xf32>
    """
    axes = range(len(window.sizes)) if axes is None else axes
    shape = static_part([window.sizes[axis] for axis in axes])
    element = element_type(value.type)
    if is_tensor(value.type):
        return windowed(emit, "tensor.extract_slice", [value], window, tensor_type(shape, element))
    strides, offset = static_layout(value.type)
    parts = [offset, *map(static_product, zip(static_part(window.offsets), strides))]
    start = None if None in parts else sum(part or 0 for part in parts)
    steps = list(map(static_product, zip(static_part(window.steps), strides)))
    type = strided_type(shape, element, tuple(steps[axis] for axis in axes), start)
    return windowed(emit, "memref.subview", [value], window, type)


def insert(emit: Emitter, part: SSAValue, whole: SSAValue, window: Window) -> SSAValue:
    """A `tensor.insert_slice`.

    >>> print(insert(emit, a, c, Window.dense([0, 8], [4, 8])).type)
    tensor<4x16xf32>
    """
    return windowed(emit, "tensor.insert_slice", [part, whole], window, whole.type)


def insert_in_parallel(emit: Emitter, part: SSAValue, whole: SSAValue, window: Window) -> None:
    """Adds a `tensor.parallel_insert_slice` to the `scf.forall` in whose body `emit` is."""
    assert emit.block.last_op is not None
    inserted = _window_op(emit, "tensor.parallel_insert_slice", [part, whole], window)
    inserted.detach()
    emit.block.last_op.regions[0].block.add_op(inserted)


def scratch(emit: Emitter, shape: Sequence[Dim], like: SSAValue) -> SSAValue:
    """A new tensor or buffer, whichever `like` is, with its element type."""
    return (empty if is_tensor(like.type) else allocate)(emit, shape, element_type(like.type))


def reinterpret(emit: Emitter, buffer: SSAValue, shape: Sequence[Dim]) -> SSAValue:
    """A row-major memref seen in another shape."""
    window = Window((0,), tuple(shape), row_major_strides(shape))
    return windowed(emit, "memref.reinterpret_cast", [buffer], window, _reshaped_type(buffer, shape))


def reinterpret_as_listed(emit: Emitter, buffer: SSAValue, listed: SSAValue, static: Sizes) -> SSAValue:
    """As `reinterpret`. The dynamic sizes are loaded from a memref that lists all the sizes."""

    def size(axis: int) -> Dim:
        value = emit.value("memref.load", [listed, emit.index(axis)], element_type(listed.type))
        return symbol(value if value.type == INDEX else emit.pure("arith.index_cast", [value], INDEX), True)

    return reinterpret(emit, buffer, [size(axis) if known is None else known for axis, known in enumerate(static)])


def pad(emit: Emitter, value: SSAValue, low: Sequence[Dim], high: Sequence[Dim], fill: SSAValue) -> SSAValue:
    """A `tensor.pad`.

    >>> print(pad(emit, a, [1, 0], [1, 2], x).type)
    tensor<6x10xf32>
    """
    body = Emitter(Block(arg_types=[INDEX] * len(low)), emit.location)
    body.op("tensor.yield", [fill])
    (static_low, dynamic_low), (static_high, dynamic_high) = emit.split(low), emit.split(high)
    shape = [None if size is None else size + a + b for size, a, b in zip(sizes(value.type), low, high)]
    static = [size if isinstance(a, int) and isinstance(b, int) else None for size, a, b in zip(shape, low, high)]
    return emit.op(
        "tensor.pad",
        [value, *dynamic_low, *dynamic_high],
        [_reshaped_type(value, static)],
        body.block,
        static_low=static_low,
        static_high=static_high,
        operandSegmentSizes=segment_sizes(1, len(dynamic_low), len(dynamic_high)),
    ).results[0]


def concatenate(emit: Emitter, values: Sequence[SSAValue], axis: int) -> SSAValue:
    """A `tensor.concat`.

    >>> print(concatenate(emit, [a, c], axis=1).type)
    tensor<4x24xf32>
    """
    columns = list(zip(*(sizes(value.type) for value in values)))
    shape = [next((size for size in column if size is not None), None) for column in columns]
    shape[axis] = None if None in columns[axis] else sum(columns[axis])
    return emit.value("tensor.concat", values, _reshaped_type(values[0], shape), dim=to_attribute(axis))


def reshape(emit: Emitter, value: SSAValue, shape: Sequence[Dim], current: Sequence[Dim] | None = None) -> SSAValue:
    """Collapses and then expands no more axes than it must. The number of elements has to stay the same.

    >>> print(reshape(emit, rows, [shape_of(rows)[0], 2, 4]).type)
    tensor<?x2x4xf32>
    """
    source, target = tuple(shape_of(value) if current is None else current), tuple(shape)
    if source == target:
        return value
    if not source or not target:
        value = cast(emit, value, _reshaped_type(value, (1,) * len(source)))
        return expand(emit, value, [], target) if target else collapse(emit, value, [])
    merged, split = _common_groups(source, target)
    if len(merged) < len(source):
        value = collapse(emit, value, merged)
    value = cast(emit, value, _reshaped_type(value, _merged_sizes(static_part(target), split)))
    return expand(emit, value, split, target) if len(split) < len(target) else value


def _merged_sizes(shape: Sizes, groups: list[list[int]]) -> list[Dim | None]:
    parts = [[shape[axis] for axis in group] for group in groups]
    return [None if None in part else product(size or 0 for size in part) for part in parts]


def collapse(emit: Emitter, value: SSAValue, groups: list[list[int]]) -> SSAValue:
    shape = _merged_sizes(sizes(value.type), groups)
    type = _reshaped_type(value, shape)
    if not (is_tensor(value.type) or is_row_major(value.type)):
        strides, offset = static_layout(value.type)
        type = strided_type(static_part(shape), element_type(type), tuple(strides[x[-1]] for x in groups), offset)
    return emit.value(f"{_dialect(value)}.collapse_shape", [value], type, reassociation=to_attribute(groups))


def expand(emit: Emitter, value: SSAValue, groups: list[list[int]], shape: Sequence[Dim]) -> SSAValue:
    static, dynamic = emit.split(shape)
    type = _reshaped_type(value, shape)
    if not (is_tensor(value.type) or is_row_major(value.type)):
        strides, offset = static_layout(value.type)
        inner = (static_part(row_major_strides([shape[axis] for axis in group])) for group in groups)
        steps = tuple(static_product([stride, step]) for stride, within in zip(strides, inner) for step in within)
        type = strided_type(static_part(shape), element_type(type), steps, offset)
    properties = {"reassociation": to_attribute(groups), "static_output_shape": static}
    return emit.value(f"{_dialect(value)}.expand_shape", [value, *dynamic], type, **properties)


def _common_groups(source: Shape, target: Shape) -> tuple[list[list[int]], list[list[int]]]:
    """Cuts both shapes wherever the sizes so far have equal products."""
    cuts = [(0, 0)]
    for i in range(1, len(source)):
        for j in range(cuts[-1][1] + 1, len(target)):
            if product(source[:i]) == product(target[:j]) != 0:
                cuts.append((i, j))
                break
    spans = list(zip(cuts, [*cuts[1:], (len(source), len(target))]))
    return [list(range(a[0], b[0])) for a, b in spans], [list(range(a[1], b[1])) for a, b in spans]
