import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue

from glow.dialects.onnx.ops import OnnxOp
from glow.dialects.rewriting import erase_dead_ops, ops_in
from glow.dialects.types import rank, sizes
from glow.dialects.weights import constant_array
from glow.passes.base import FunctionPass
from glow.passes.onnx.graph_edits import constant, is_ranked_f32, made_by, node, number_of, only_user, other_operand

Polynomial = dict[tuple[int, ...], float]
"""The coefficient of each product of powers of some variables."""

ARITHMETIC = ("Add", "Sub", "Mul", "Div", "Pow")
MAX_DEPTH = 5
GELU_FORMS: dict[str, tuple[str, Polynomial]] = {
    "Erf": ("none", {(1,): math.sqrt(0.5)}),
    "Tanh": ("tanh", {(1,): math.sqrt(2 / math.pi), (3,): 0.044715 * math.sqrt(2 / math.pi)}),
}
"""By the function in it: its `approximate`, and that function's argument."""


@dataclass(frozen=True)
class RecognizeLayers(FunctionPass):
    """Replaces GELU, layer norm and RMS norm that an exporter spelt out in f32 by the operators themselves.

    The arithmetic is compared as a polynomial, so the order of the factors and the choice of `Pow` do not matter. Other
    constants, a norm over inner axes, and a standard deviation that is also used elsewhere are left alone.

        %0 = "onnx.Div"(%x, %root_of_two)
        %1 = "onnx.Erf"(%0)
        %2 = "onnx.Add"(%1, %one)
        %3 = "onnx.Mul"(%x, %2)
        %4 = "onnx.Mul"(%3, %half)
    becomes
        %4 = "onnx.Gelu"(%x)
    """

    name = "recognize-layers"

    def run(self, function: FuncOp) -> None:
        for op in ops_in(function):
            if isinstance(op, OnnxOp) and op.results and is_ranked_f32(op.results[0]):
                if op.operator in GELU_FORMS:
                    _gelu(op)
                elif op.operator == "Sqrt":
                    _norm(op)
        erase_dead_ops(function)


def _polynomial(value: SSAValue, variables: Sequence[SSAValue], depth: int = MAX_DEPTH) -> Polynomial | None:
    if value in variables:
        return {tuple(int(value is variable) for variable in variables): 1.0}
    if (number := number_of(value)) is not None:
        return {(0,) * len(variables): number}
    op = made_by(value, *ARITHMETIC) if depth else None
    a = op and _polynomial(op.operands[0], variables, depth - 1)
    b = op and a and _polynomial(op.operands[1], variables, depth - 1)
    if not (op and a and b):
        return None
    number = number_of(op.operands[1])
    match op.operator:
        case "Add" | "Sub":
            sign = 1 if op.operator == "Add" else -1
            return {powers: a.get(powers, 0) + sign * b.get(powers, 0) for powers in a | b}
        case "Div":
            return {powers: weight / number for powers, weight in a.items()} if number else None
        case "Pow":
            return {2.0: _times(a, a), 3.0: _times(_times(a, a), a)}.get(number or 0) if len(a) <= 2 else None
    return _times(a, b)


def _times(a: Polynomial, b: Polynomial) -> Polynomial:
    result: Polynomial = defaultdict(float)
    for left, x in a.items():
        for right, y in b.items():
            result[tuple(map(sum, zip(left, right)))] += x * y
    return dict(result)


def _equals(value: SSAValue, variables: Sequence[SSAValue], wanted: Polynomial) -> bool:
    found = _polynomial(value, variables) or {}
    return found.keys() == wanted.keys() and all(math.isclose(found[p], wanted[p], rel_tol=1e-6) for p in wanted)


def _ingredients(value: SSAValue, depth: int = MAX_DEPTH) -> Iterator[SSAValue]:
    yield value
    op = made_by(value, *ARITHMETIC) if depth else None
    for operand in op.operands if op else ():
        yield from _ingredients(operand, depth - 1)


def _gelu(function: OnnxOp) -> None:
    approximate, argument = GELU_FORMS[function.operator]
    given, value = function.operands[0], function.results[0]
    for x in (x for x in dict.fromkeys(_ingredients(given)) if _equals(given, [x], argument)):
        last: OnnxOp | None = function
        while last and (last := only_user(last.results[0], "Add", "Mul", "Div")) and last.results[0].type == x.type:
            if _equals(last.results[0], [x, value], {(1, 0): 0.5, (1, 1): 0.5}):
                gelu = node(last, "Gelu", [x], [x.type], approximate=approximate)
                return last.results[0].replace_all_uses_with(gelu.results[0])
            if value not in _ingredients(last.results[0]):
                break


def _first_axis(mean: OnnxOp | None) -> int | None:
    """Counted from the end, if the mean is over all the axes from there on and keeps them."""
    axes = mean.operand(1) if mean else None
    array = None if axes is None else constant_array(axes)
    if mean is None or array is None or not mean.attribute("keepdims") or not is_ranked_f32(mean.operands[0]):
        return None
    count = rank(mean.operands[0].type)
    from_end = sorted(axis - count if axis >= 0 else axis for axis in array.ravel().tolist())
    return -array.size if array.size and from_end == list(range(-array.size, 0)) else None


def _norm(root: OnnxOp) -> None:
    """x / sqrt(mean(x^2) + epsilon), where x may be the difference from a mean."""
    total = made_by(root.operands[0], "Add")
    mean = total and next(filter(None, (made_by(operand, "ReduceMean") for operand in total.operands)), None)
    epsilon = total and mean and number_of(other_operand(total, mean.results[0]))
    square = mean and made_by(mean.operands[0], "Pow", "Mul")
    if epsilon is None or square is None or (axis := _first_axis(mean)) is None:
        return
    x = square.operands[0]
    last = _quotient(x, root.results[0]) if _equals(square.results[0], [x], {(2,): 1.0}) else None
    shape = sizes(x.type)[axis:]
    if last is None or last.results[0].type != x.type or None in shape:
        return
    difference = made_by(x, "Sub")
    center = difference and made_by(difference.operands[1], "ReduceMean")
    is_centered = difference and center and center.operands[0] is difference.operands[0] and _first_axis(center) == axis
    operands = [center.operands[0] if is_centered and center else x]
    for operator in ("Mul", "Add") if is_centered else ("Mul",):
        user = only_user(last.results[0], operator)
        parameter = other_operand(user, last.results[0]) if user else None
        if user is None or parameter is None or parameter is last.results[0] or not is_ranked_f32(parameter):
            break
        if sizes(parameter.type) != shape:
            break
        last, operands = user, [*operands, parameter]
    operands += [constant(last, np.ones([size or 0 for size in shape], np.float32))] if len(operands) == 1 else []
    operator = "LayerNormalization" if is_centered else "RMSNormalization"
    norm = node(last, operator, operands, [x.type], axis=axis, epsilon=epsilon)
    last.results[0].replace_all_uses_with(norm.results[0])


def _quotient(x: SSAValue, divisor: SSAValue) -> OnnxOp | None:
    first = only_user(divisor, "Div", "Reciprocal")
    if first is None or tuple(first.operands) == (x, divisor):
        return first
    is_inverse = first.operator == "Reciprocal" or number_of(first.operands[0]) == 1
    second = only_user(first.results[0], "Mul") if is_inverse else None
    return second if second and other_operand(second, first.results[0]) is x else None
