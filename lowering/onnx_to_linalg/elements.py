"""Finds what the elements of a small integer tensor are, by looking at the ops that compute it.

Exporters pass shapes around as tensors: Shape, Gather, Mul, Concat, Reshape. Seeing through such a chain keeps the
static sizes in it static, and lets a symbolic size that comes out be recognised as the one that went in.
"""

from collections.abc import Callable, Sequence

from xdsl.ir import OpResult, SSAValue

from glow.dialects.attributes import get
from glow.dialects.extensions.common import predicate_of
from glow.dialects.index import Dim, at, bounds, delinearize, dot, row_major_strides
from glow.dialects.shapes import INDEX_ARITHMETIC, Window, constant_int
from glow.dialects.structured import Structured
from glow.dialects.types import bit_width, is_float, is_static, is_tensor, rank, static_sizes
from glow.dialects.weights import constant_array
from glow.lowering.onnx_to_linalg.site import site

MAX_DEPTH = 64
"""Further back than this, an element is left to be computed at run time."""


class _Unknown(Exception):
    """The element depends on data."""


def known_element(value: SSAValue, subscripts: Sequence[int]) -> Dim | None:
    try:
        return _Search().element(value, tuple(subscripts), MAX_DEPTH)
    except _Unknown:
        return None


class _Search:
    def __init__(self) -> None:
        self._found: dict[tuple[SSAValue, tuple[Dim, ...]], Dim] = {}

    def element(self, value: SSAValue, subscripts: tuple[Dim, ...], depth: int) -> Dim:
        if depth == 0 or not isinstance(value, OpResult) or not is_static(value.type) or is_float(value.type):
            raise _Unknown
        known = [s for s, size in zip(subscripts, static_sizes(value.type)) if isinstance(s, int) and 0 <= s < size]
        if len(known) != len(subscripts):
            raise _Unknown
        if (value, subscripts) not in self._found:
            self._found[value, subscripts] = self._compute(value, known, depth - 1)
        return self._found[value, subscripts]

    def _compute(self, value: OpResult, subscripts: list[int], depth: int) -> Dim:
        op = value.op
        if (array := constant_array(value)) is not None:
            return int(array[tuple(subscripts)])
        if not all(is_static(operand.type) for operand in op.operands):
            raise _Unknown
        position = dot(subscripts, row_major_strides(static_sizes(value.type)))
        assert isinstance(position, int)
        match op.name:
            case "tensor.from_elements":
                return _outer_scalar(op.operands[position])
            case "tensor.collapse_shape" | "tensor.expand_shape" | "tensor.cast":
                return self.element(op.operands[0], delinearize(position, static_sizes(op.operands[0].type)), depth)
            case "tensor.extract_slice" if rank(value.type) == rank(op.operands[0].type):
                window = Window.of(op)
                moved = (start + step * i for start, step, i in zip(window.offsets, window.steps, subscripts))
                return self.element(op.operands[0], tuple(moved), depth)
            case "tensor.concat":
                axis = get(op, "dim")
                for part in op.operands:
                    if subscripts[axis] < static_sizes(part.type)[axis]:
                        return self.element(part, tuple(subscripts), depth)
                    subscripts[axis] -= static_sizes(part.type)[axis]
        structured = Structured.of(op)
        if structured is None or not structured.is_elementwise:
            raise _Unknown
        return self._body(structured, structured.point_writing(subscripts), depth)

    def _body(self, structured: Structured, point: list[Dim], depth: int) -> Dim:
        inputs = dict(zip(structured.body.args, structured.inputs))

        def scalar(value: SSAValue) -> Dim:
            if value in inputs:
                access = inputs[value]  # type: ignore[index]
                if not is_tensor(access.value.type):
                    return _outer_scalar(access.value)
                return self.element(access.value, at(access.subscripts, point), depth)
            if not isinstance(value, OpResult) or is_float(value.type):
                raise _Unknown
            if value.op.name == "linalg.index":
                return point[int(get(value.op, "dim"))]
            if value.op.name == "tensor.extract":
                return self.element(value.op.operands[0], tuple(map(scalar, value.op.operands[1:])), depth)
            return _arithmetic(value, scalar)

        return scalar(structured.yielded[0])


def _outer_scalar(value: SSAValue) -> Dim:
    found = site().dims.get(value, constant_int(value))
    if found is None:
        raise _Unknown
    return abs(found) if isinstance(found, int) and bit_width(value.type) == 1 else found


def _arithmetic(value: OpResult, scalar: Callable[[SSAValue], Dim]) -> Dim:
    op = value.op
    result: Dim | None = None
    if op.name == "arith.constant":
        return _outer_scalar(value)
    if op.name in INDEX_ARITHMETIC:
        result = INDEX_ARITHMETIC[op.name](*map(scalar, op.operands))
    elif op.name in ("arith.index_cast", "arith.extsi", "arith.trunci"):
        result = scalar(op.operands[0])
    elif op.name == "arith.select":
        result = scalar(op.operands[1 if scalar(op.operands[0]) else 2])
    elif op.name == "arith.cmpi":
        return _compare(predicate_of(op), scalar(op.operands[0]) - scalar(op.operands[1]))
    # Sizes fit in 32 bits, but a constant may wrap around, and that is left to the real arithmetic.
    limit = 2 ** (bit_width(value.type) - 1)
    if result is None or (not -limit <= result < limit if isinstance(result, int) else bit_width(value.type) < 32):
        raise _Unknown
    return result


def _compare(predicate: str, difference: Dim) -> int:
    low, high = bounds(difference)
    signs = {sign for sign, possible in ((-1, low < 0), (0, low <= 0 <= high), (1, high > 0)) if possible}
    true_for = {"eq": {0}, "ne": {-1, 1}, "slt": {-1}, "sle": {-1, 0}, "sgt": {1}, "sge": {0, 1}}.get(predicate)
    if true_for is None or not (signs <= true_for or signs.isdisjoint(true_for)):
        raise _Unknown
    return int(signs <= true_for)
