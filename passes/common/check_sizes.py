from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.dialects.builtin import ShapedType
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from glow.dialects.attributes import get
from glow.dialects.emitter import Emitter, Values
from glow.dialects.index import (
    Binary,
    Dim,
    Expr,
    Loop,
    Shape,
    as_loop,
    at,
    is_nonnegative,
    loops_in,
    minimum,
    product,
    variable,
)
from glow.dialects.locations import describe
from glow.dialects.module import is_kernel
from glow.dialects.rewriting import ops_in
from glow.dialects.shapes import Window, kept_axes, mixed, padding_of, shape_of
from glow.dialects.structured import Structured
from glow.dialects.types import sizes
from glow.passes.base import FunctionPass


@dataclass(frozen=True)
class CheckSizes(FunctionPass):
    """Makes hand-written ops check at run time that their dynamic sizes fit: those of a structured op's operands and
    its loops, those on both sides of a reshape, a pad or a concatenation, and those of a slice outside all loops.

    Sizes that are known to fit get no check. Nor do kernels, since an operator's definition has checked theirs. A
    subscript that a loop both raises and lowers, such as `i mod 4`, is checked at each step of that loop.

        linalg.matmul ins(%a, %b : tensor<4x?xf32>, tensor<?x4xf32>) ...
    becomes
        %same = arith.cmpi eq, %columns_of_a, %rows_of_b
        cf.assert %same, "..."
        linalg.matmul ins(%a, %b : tensor<4x?xf32>, tensor<?x4xf32>) ...
    """

    name = "check-sizes"

    def run(self, function: FuncOp) -> None:
        if is_kernel(function):
            return
        for op in ops_in(function):
            if (structured := Structured.of(op)) is not None:
                _check(op, _of_loops(structured))
            elif op.name in _REQUIREMENTS:
                _check(op, _REQUIREMENTS[op.name](op))


@dataclass(frozen=True)
class _Requirement:
    """An operand's size must be exactly what the loops need, or else at least that."""

    size: Dim
    needed: Dim
    is_exact: bool
    extents: Shape = ()
    """Of the loops that the two depend on. It must hold at each of their points."""

    @property
    def is_known_to_hold(self) -> bool:
        return self.size == self.needed or (not self.is_exact and is_nonnegative(self.size - self.needed))

    def check(self, emit: Emitter, message: str) -> None:
        def at_point(inner: Emitter, point: list[Dim], _: Values) -> None:
            size, needed = inner.indices(at((self.size, self.needed), point))
            inner.check(inner.compare("eq" if self.is_exact else "sge", size, needed), message)

        emit.loops(self.extents, at_point)


def _check(op: Operation, requirements: Iterator[_Requirement]) -> None:
    # The sizes that a reshape gives are known only after it.
    emit = Emitter.at(op.next_op if op.name == "tensor.reshape" and op.next_op else op)
    where = describe(op.location)
    problem = f"the sizes of the operands of '{op.name}' disagree"
    message = f"{where}: {problem}" if where else problem
    for requirement in dict.fromkeys(requirements):
        if not requirement.is_known_to_hold:
            requirement.check(emit, message)


def _of_loops(op: Structured) -> Iterator[_Requirement]:
    for access in (*op.inputs, *op.outputs):
        for subscript, size in zip(access.subscripts, shape_of(access.value)):
            if (position := as_loop(subscript)) is not None:
                yield _Requirement(size, op.extents[position], is_exact=True)
            else:
                yield from _of_subscript(subscript, size, op.extents)


def _of_subscript(subscript: Dim, size: Dim, extents: Shape) -> Iterator[_Requirement]:
    """If each loop moves it in one direction, its extremes are at two corners. Otherwise they may be anywhere."""
    raising, lowering = _directions(subscript)
    if raising & lowering:
        moving = raising | lowering
        steps = tuple(extent if loop in moving else minimum(extent, 1) for loop, extent in enumerate(extents))
        yield _Requirement(size, subscript + 1, is_exact=False, extents=steps)
        yield _Requirement(subscript, 0, is_exact=False, extents=steps)
        return

    def where_last(loops: set[int]) -> Dim:
        return at([subscript], [extent - 1 if loop in loops else 0 for loop, extent in enumerate(extents)])[0]

    # Loops that never run need nothing.
    runs = minimum(product(extents), 1)
    yield _Requirement(size, (where_last(raising) + 1) * runs, is_exact=False)
    yield _Requirement(where_last(lowering) * runs, 0, is_exact=False)


def _directions(subscript: Dim) -> tuple[set[int], set[int]]:
    """The loops that may raise it, and those that may lower it."""
    raising, lowering = set[int](), set[int]()
    terms = subscript.terms if isinstance(subscript, Expr) else {}
    for atom, weight in terms.items():
        if isinstance(atom, Loop):
            up, down = {atom.position}, set[int]()
        elif isinstance(atom, Binary) and atom.kind == "floordiv":
            up, down = _directions(atom.lhs)
        else:
            up = down = loops_in([variable(atom)])
        raising |= up if weight > 0 else down
        lowering |= down if weight > 0 else up
    return raising, lowering


def _of_expansion(op: Operation) -> Iterator[_Requirement]:
    wanted = mixed(get(op, "static_output_shape"), op.operands[1:])
    for size, group in zip(shape_of(op.operands[0]), get(op, "reassociation")):
        yield _Requirement(size, product(wanted[axis] for axis in group), is_exact=True)


def _of_reshape(op: Operation) -> Iterator[_Requirement]:
    arrays = op.operands[0], op.results[0]
    if all(isinstance(array.type, ShapedType) for array in arrays):
        source, target = (product(shape_of(array)) for array in arrays)
        yield _Requirement(source, target, is_exact=True)


def _of_concatenation(op: Operation) -> Iterator[_Requirement]:
    for axis, (static, *parts) in enumerate(zip(sizes(op.results[0].type), *map(shape_of, op.operands))):
        given = [sum(parts)] if axis == get(op, "dim") else parts
        yield from (_Requirement(size, given[0] if static is None else static, is_exact=True) for size in given)


def _of_pad(op: Operation) -> Iterator[_Requirement]:
    for static, size, low, high in zip(sizes(op.results[0].type), shape_of(op.operands[0]), *padding_of(op)):
        yield from (_Requirement(added, 0, is_exact=False) for added in (low, high))
        if static is not None:
            yield _Requirement(low + size + high, static, is_exact=True)


def _of_slice(op: Operation) -> Iterator[_Requirement]:
    """A tiled loop is trusted, since checks in it would cost time."""
    if not isinstance(op.parent_op(), FuncOp):
        return
    window, is_insertion = Window.of(op), op.name == "tensor.insert_slice"
    whole = op.operands[1] if is_insertion else op.operands[0]
    for size, offset, length, step in zip(shape_of(whole), window.offsets, window.sizes, window.steps):
        yield _Requirement(length, 0, is_exact=False)
        for position in (offset, offset + (length - 1) * step):
            # An empty slice may be anywhere.
            yield from (_Requirement(room * minimum(length, 1), 0, False) for room in (position, size - 1 - position))
    if is_insertion:
        for size, axis in zip(shape_of(op.operands[0]), kept_axes(op, op.operands[0].type)):
            yield _Requirement(size, window.sizes[axis], is_exact=True)


_REQUIREMENTS = {
    "tensor.reshape": _of_reshape,
    "tensor.concat": _of_concatenation,
    "tensor.pad": _of_pad,
    **dict.fromkeys(("tensor.expand_shape", "memref.expand_shape"), _of_expansion),
    **dict.fromkeys(("tensor.extract_slice", "tensor.insert_slice", "memref.subview"), _of_slice),
}
