from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.dialects.builtin import ShapedType
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from glow.dialects.attributes import get
from glow.dialects.emitter import Emitter
from glow.dialects.index import Dim, Expr, Loop, as_loop, at, is_nonnegative, minimum, product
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

    Sizes that are known to fit get no check. Nor do kernels, since an operator's definition has checked theirs.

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

    @property
    def is_known_to_hold(self) -> bool:
        return self.size == self.needed or (not self.is_exact and is_nonnegative(self.size - self.needed))


def _check(op: Operation, requirements: Iterator[_Requirement]) -> None:
    # The sizes that a reshape gives are known only after it.
    emit = Emitter.at(op.next_op if op.name == "tensor.reshape" and op.next_op else op)
    where = describe(op.location)
    problem = f"the sizes of the operands of '{op.name}' disagree"
    message = f"{where}: {problem}" if where else problem
    for requirement in dict.fromkeys(requirements):
        if not requirement.is_known_to_hold:
            size, needed = emit.indices((requirement.size, requirement.needed))
            emit.check(emit.compare("eq" if requirement.is_exact else "sge", size, needed), message)


def _of_loops(op: Structured) -> Iterator[_Requirement]:
    last_point = [extent - 1 for extent in op.extents]
    for access in (*op.inputs, *op.outputs):
        for subscript, size in zip(access.subscripts, shape_of(access.value)):
            if (position := as_loop(subscript)) is not None:
                yield _Requirement(size, op.extents[position], is_exact=True)
            elif _only_grows(subscript):
                (largest,) = at([subscript], last_point)
                # Loops that never run need nothing.
                yield _Requirement(size, (largest + 1) * minimum(product(op.extents), 1), is_exact=False)


def _only_grows(subscript: Dim) -> bool:
    terms = subscript.terms if isinstance(subscript, Expr) else {}
    return all(isinstance(atom, Loop) and weight > 0 for atom, weight in terms.items())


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
