"""Reads sizes and subscripts out of the IR, as symbolic expressions."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from xdsl.dialects.builtin import DYNAMIC_INDEX, IntegerAttr
from xdsl.ir import Attribute, Block, BlockArgument, Operation, OpResult, SSAValue

from glow.dialects.affine import apply_map
from glow.dialects.attributes import get
from glow.dialects.index import (
    Dim,
    Shape,
    Size,
    Symbol,
    as_atom,
    atom_count,
    counter,
    is_nonnegative,
    leaves,
    maximum,
    minimum,
    product,
    symbol,
    variable,
)
from glow.dialects.tracing import TRACES, remembering_traces
from glow.dialects.types import INDEX, is_tensor, rank, sizes

__all__ = ["Window", "constant_int", "dim_of", "loop_arguments", "loop_inits", "loop_ranges", "producer", "shape_of"]


def _unsigned(operation: Callable[[Dim, Dim], Dim]) -> Callable[[Dim, Dim], Dim | None]:
    return lambda a, b: operation(a, b) if is_nonnegative(a) and is_nonnegative(b) and b != 0 else None


INDEX_ARITHMETIC: dict[str, Callable[[Dim, Dim], Dim | None]] = {
    "arith.addi": lambda a, b: a + b,
    "arith.subi": lambda a, b: a - b,
    "arith.muli": lambda a, b: a * b,
    "arith.floordivsi": lambda a, b: a // b if b != 0 else None,
    "arith.divui": _unsigned(lambda a, b: a // b),
    "arith.divsi": _unsigned(lambda a, b: a // b),
    "arith.remui": _unsigned(lambda a, b: a % b),
    "arith.remsi": _unsigned(lambda a, b: a % b),
    "arith.minsi": minimum,
    "arith.maxsi": maximum,
}
"""The symbolic meaning of integer ops; None where it has none for these operands."""

LOOPS = ("scf.for", "scf.forall")
ALL_LOOPS = (*LOOPS, "scf.parallel", "scf.while", "affine.for")
FOR_BOUNDS = 3
"""The operands of an `scf.for` before those that it carries."""
_UPDATES = ("tensor.insert", "tensor.insert_slice", "vector.transfer_write", "linalg.pack", "linalg.unpack")

SIZE_ATTRIBUTE = "glow.size"
"""On a kernel's argument or an `arith.index_cast`: that index is never negative, nor above the number given."""
SIZES_ATTRIBUTE = "glow.sizes"
"""On a kernel's argument, or on a call for its first result: which arguments are the sizes of the dynamic axes."""
COUNTER_ATTRIBUTE = "glow.counter"
"""On an `arith.remui` whose divisor is not 0: it takes the place of the counter of a loop of that length."""

MAX_REMEMBERED_ATOMS = 400
MAX_DEPTH = 24
"""How far back arithmetic is traced. Beyond this a value is simply a symbol, which is always right."""


def producer(value: SSAValue, *names: str) -> Operation | None:
    """The op that defines `value`, if it has one of these names.

    >>> producer(absolute.operands[0], "linalg.matmul") is matmul, producer(a, "linalg.matmul")
    (True, None)
    """
    return value.op if isinstance(value, OpResult) and value.op.name in names else None


def constant_int(value: SSAValue) -> int | None:
    """The integer that a constant defines, or None.

    >>> constant_int(loop.operands[1]), constant_int(x)
    (8, None)
    """
    op = producer(value, "arith.constant", "llvm.mlir.constant")
    attribute = op.properties["value"] if op else None
    return attribute.value.data if isinstance(attribute, IntegerAttr) else None


def dim_of(value: SSAValue, depth: int = MAX_DEPTH) -> Dim:
    """What a value of index type computes.

    >>> bounds(dim_of(store.operands[2]))
    (0, 7)
    """
    traces = TRACES.get()
    if traces is not None and value in traces.dims:
        return traces.dims[value]
    if (constant := constant_int(value)) is not None:
        return constant if traces is None else traces.dims.setdefault(value, constant)
    if traces is None:
        with remembering_traces():
            return dim_of(value, depth)
    if (value, depth) not in traces.dims:
        stops, dim = traces.stops, _traced_dim(value, depth)
        traces.leaves.update([leaf.value for leaf in leaves(dim) if isinstance(leaf, Symbol | Size)])
        if (asking := producer(value, "tensor.dim", "memref.dim")) is not None:
            traces.leaves.add(asking.operands[0])
        # A chain of ops can double an expression at each step, and only the depth ends that.
        if depth > 0 and stops == traces.stops and atom_count(dim) <= MAX_REMEMBERED_ATOMS:
            return traces.dims.setdefault(value, dim)
        traces.leaves.add(value)
        traces.dims[value, depth] = dim
    traces.stops += 1
    return traces.dims[value, depth]


def _traced_dim(value: SSAValue, depth: int) -> Dim:
    if isinstance(value, OpResult) and depth > 0:
        op = value.op
        if COUNTER_ATTRIBUTE in op.attributes:
            return counter(value, 0, dim_of(op.operands[1], depth - 1), 1)
        if op.name in INDEX_ARITHMETIC:
            result = INDEX_ARITHMETIC[op.name](*(dim_of(operand, depth - 1) for operand in op.operands))
            if result is not None:
                return result
        if op.name in ("tensor.dim", "memref.dim"):
            axis = constant_int(op.operands[1])
            if axis is not None and 0 <= axis < rank(op.operands[0].type):
                return shape_of(op.operands[0], depth - 1)[axis]
        if SIZE_ATTRIBUTE in op.attributes:
            return _size(value, get(op, SIZE_ATTRIBUTE))
        if op.name in ("gpu.thread_id", "gpu.block_id") and "upper_bound" in op.properties:
            return counter(value, 0, get(op, "upper_bound"), 1)
        if op.name in ("affine.apply", "affine.min"):
            arguments = [dim_of(operand, depth - 1) for operand in op.operands]
            return functools.reduce(minimum, apply_map(get(op, "map").data, arguments))
    if isinstance(value, BlockArgument) and depth > 0 and (loop := value.block.parent_op()) is not None:
        ranges = loop_ranges(loop, lambda bound: dim_of(bound, depth - 1)) if _is_counter(value, loop) else None
        if ranges:
            return counter(value, *ranges[value.index])
        if loop.name == "func.func" and "arg_attrs" in loop.properties and value.block is loop.regions[0].first_block:
            attributes = get(loop, "arg_attrs")[value.index]
            return _size(value, attributes[SIZE_ATTRIBUTE]) if SIZE_ATTRIBUTE in attributes else symbol(value)
    return symbol(value)


def _size(value: SSAValue, most: object) -> Dim:
    return variable(Symbol(value, nonnegative=True, limit=most if type(most) is int else None))


def _is_counter(value: BlockArgument, loop: Operation) -> bool:
    return value.type == INDEX and (loop.name == "scf.forall" or (loop.name == "scf.for" and value.index == 0))


def loop_ranges(loop: Operation, read: Callable[[SSAValue], Dim] = dim_of) -> list[Shape]:
    """The start, the stop and the step of each counter of an `scf.for` or an `scf.forall`.

    >>> loop_ranges(loop)
    [(0, 8, 1)]
    """
    if loop.name == "scf.for":
        return [tuple(map(read, loop.operands[:FOR_BOUNDS]))]
    names = ("staticLowerBound", "staticUpperBound", "staticStep")
    return list(zip(*(mixed(get(loop, name), dynamic, read) for name, dynamic in zip(names, segments(loop)))))


def is_unsigned(loop: Operation) -> bool:
    """Whether an `scf.for` compares its counter with its stop as unsigned."""
    return loop.get_attr_or_prop("unsignedCmp") is not None


def loop_inits(loop: Operation) -> Sequence[SSAValue]:
    """What an `scf.for` or an `scf.forall` starts from.

    >>> _, tiles = tile_using_for(Structured.of(matmul), [2])
    >>> list(loop_inits(tiles)) == [c]
    True
    """
    return loop.operands[len(loop.operands) - len(loop.results) :]


def loop_arguments(loop: Operation) -> Sequence[SSAValue]:
    """The arguments of its body that hold what it carries.

    >>> _, tiles = tile_using_for(Structured.of(matmul), [2])
    >>> print(loop_arguments(tiles)[0].type)
    tensor<4x16xf32>
    """
    arguments = loop.regions[0].block.args
    return arguments[len(arguments) - len(loop.results) :]


def destination_of(value: SSAValue) -> SSAValue | None:
    """The tensor that this one is with some of its elements replaced. The two have one shape."""
    if not isinstance(value, OpResult):
        return None
    op = value.op
    if op.name in _UPDATES:
        return op.operands[1]
    if op.name.startswith("linalg."):
        return op.operands[len(op.operands) - len(op.results) + value.index]
    if op.name == "scf.if":
        first, second = (_updated_in(region.block, value.index) for region in op.regions)
        return first if first is second else None
    return loop_inits(op)[value.index] if op.name in LOOPS and only_updates(op, value.index) else None


def _updated_in(block: Block, position: int) -> SSAValue | None:
    """The tensor from outside that the block yields, with some elements replaced."""
    value = block.last_op.operands[position] if block.last_op is not None else None
    while isinstance(value, OpResult) and value.op.parent is block:
        value = destination_of(value)
    return value


def only_updates(loop: Operation, position: int) -> bool:
    """Whether each iteration gives back the tensor that it got, with some elements replaced."""
    if loop.name == "scf.forall":
        return True
    terminator, argument = loop.regions[0].block.last_op, loop_arguments(loop)[position]
    value = terminator.operands[position] if terminator is not None and terminator.name == "scf.yield" else None
    while value is not None and value is not argument:
        value = destination_of(value)
    return value is argument


def literal(value: SSAValue) -> Dim:
    """For `Window.of`: a dynamic entry stays dynamic even if it is constant, since the op's types were made so."""
    return symbol(value) if isinstance(dim := dim_of(value), int) else dim


def as_given(value: SSAValue) -> Dim:
    """For `Window.of`: a constant, or else the value itself, so that nothing is computed again."""
    return dim_of(value, depth=0)


def mixed(static: Sequence[int | None], dynamic: Sequence[SSAValue], read: Callable[[SSAValue], Dim] = dim_of) -> Shape:
    """Joins the static and the dynamic entries of a list of sizes or offsets."""
    values = iter(dynamic)
    return tuple(read(next(values)) if entry is None or entry == DYNAMIC_INDEX else entry for entry in static)


def segments(op: Operation) -> list[Sequence[SSAValue]]:
    """The operands of an op, grouped as its `operandSegmentSizes` says."""
    groups: list[Sequence[SSAValue]] = []
    start = 0
    for count in get(op, "operandSegmentSizes"):
        groups.append(op.operands[start : start + count])
        start += count
    return groups


@dataclass(frozen=True)
class Window:
    """The part of an array that a slice or subview takes.

    >>> Window.dense(offsets=[0, 2], sizes=[4, 3])
    Window(offsets=(0, 2), sizes=(4, 3), steps=(1, 1))
    """

    offsets: Shape
    sizes: Shape
    steps: Shape

    @staticmethod
    def of(op: Operation, read: Callable[[SSAValue], Dim] = dim_of) -> "Window":
        """That of a slice or a subview."""
        parts = zip(("offsets", "sizes", "strides"), segments(op)[-3:])
        return Window(*(mixed(get(op, f"static_{part}"), dynamic, read) for part, dynamic in parts))

    @staticmethod
    def dense(offsets: Sequence[Dim], sizes: Sequence[Dim]) -> "Window":
        """One whose steps are all 1."""
        return Window(tuple(offsets), tuple(sizes), (1,) * len(sizes))


def kept_axes(op: Operation, part: Attribute) -> list[int]:
    """The axes of a slice that its type `part` keeps. Axes of size 1 may be dropped."""
    lengths, wanted = get(op, "static_sizes"), list(sizes(part))
    kept: list[int] = []
    for axis, length in enumerate(lengths):
        if len(kept) < len(wanted) and (length != 1 or wanted[len(kept)] == 1):
            kept.append(axis)
    return kept


def padding_of(op: Operation, read: Callable[[SSAValue], Dim] = dim_of) -> tuple[Shape, Shape]:
    """What a `tensor.pad` adds before and after."""
    _, low, high = segments(op)
    return mixed(get(op, "static_low"), low, read), mixed(get(op, "static_high"), high, read)


def padding_value(op: Operation) -> SSAValue | None:
    """What a `tensor.pad` fills with, unless its body computes that."""
    body = op.regions[0].block
    assert body.first_op is not None
    value = body.first_op.operands[0] if body.first_op is body.last_op else None
    return None if value in body.args else value


def shape_of(value: SSAValue, depth: int = MAX_DEPTH) -> Shape:
    """The sizes of a tensor or memref, traced back to where they were computed so that equal ones compare equal.

    >>> shape_of(rows)
    (?, 8)
    """
    static = sizes(value.type)
    if None not in static:
        return static  # type: ignore[return-value]
    if (traces := TRACES.get()) is None:
        with remembering_traces():
            return shape_of(value, depth)
    if depth <= 0:
        traces.stops += 1
    traced = _traced_shape(value, depth - 1) if depth > 0 else None
    traced = traced or tuple(variable(Size(value, axis)) for axis in range(len(static)))
    return tuple(dim if size is None else size for size, dim in zip(static, traced))


def _tied_shape(argument: BlockArgument, attributes: Any) -> Shape | None:
    """A pass that is adding arguments may not have given them attributes yet."""
    own = attributes.data[argument.index].data if argument.index < len(attributes) else {}
    if SIZES_ATTRIBUTE not in own:
        return None
    return mixed(sizes(argument.type), [argument.block.args[position.value.data] for position in own[SIZES_ATTRIBUTE]])


def _traced_shape(value: SSAValue, depth: int) -> Shape | None:
    if isinstance(value, BlockArgument):
        loop = value.block.parent_op()
        if loop is not None and "arg_attrs" in loop.properties and value.block is loop.regions[0].first_block:
            return _tied_shape(value, loop.properties["arg_attrs"])
        if loop is None or loop.name not in LOOPS or not is_tensor(value.type):
            return None
        position = loop_arguments(loop).index(value)
        return shape_of(loop_inits(loop)[position], depth) if only_updates(loop, position) else None
    assert isinstance(value, OpResult)
    op = value.op

    def size(operand: SSAValue) -> Dim:
        dim = dim_of(operand, depth)
        is_opaque = as_atom(dim) == Symbol(operand) and not is_nonnegative(dim)
        return symbol(operand, nonnegative=True) if is_opaque else dim

    match op.name.partition(".")[2]:
        case "call" if SIZES_ATTRIBUTE in op.attributes and value.index == 0:
            return mixed(sizes(value.type), [op.operands[position] for position in get(op, SIZES_ATTRIBUTE)], size)
        case "empty" | "alloc" | "alloca":
            return mixed(sizes(value.type), op.operands, size)
        case "expand_shape":
            return mixed(get(op, "static_output_shape"), op.operands[1:], size)
        case "collapse_shape":
            source = shape_of(op.operands[0], depth)
            return tuple(product(source[axis] for axis in group) for group in get(op, "reassociation"))
        case "extract_slice" | "subview":
            lengths = Window.of(op, size).sizes
            return tuple(lengths[axis] for axis in kept_axes(op, value.type))
        # A dynamic padding has no known sign, which its result's own size has.
        case "pad" if op.name == "tensor.pad" and len(op.operands) == 1:
            return tuple(map(sum, zip(shape_of(op.operands[0], depth), *padding_of(op))))
    destination = destination_of(value)
    return None if destination is None else shape_of(destination, depth)
