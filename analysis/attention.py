"""Finds attention in linalg: a product, a softmax along one of its axes, and a second product that sums over that axis.

It goes by the dataflow and the ops' bodies, so it does not matter which operators a model spelt it with.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

from xdsl.ir import Attribute, OpResult, SSAValue

from glow.analysis.nests import Nest
from glow.dialects.attributes import get
from glow.dialects.extensions.common import FLOAT_PREDICATES
from glow.dialects.index import Dim, bounds, loop, loops_in
from glow.dialects.rewriting import users
from glow.dialects.shapes import producer
from glow.dialects.structured import Access, Structured
from glow.dialects.types import F32, element_type, is_float

Formula = tuple["str | Formula", ...] | Access | float | None
"""An op's name with its operands, an element of a tensor, or a number. None is anything else."""

MONOTONE = ("arith.addf", "arith.subf", "arith.mulf", "arith.maximumf", "arith.minimumf", "arith.select", "math.tanh")
"""With the other operands fixed, these only rise or only fall with each operand that is a float."""
SOFTMAX_STEPS = ("subf", "mulf", "divf", "exp", "cmpf", "select", "truncf", "extf")
MAX_FORMULA_DEPTH, MAX_FORMULA_STEPS = 6, 10
"""In ops from the weights back, and within one op's body. No softmax needs more."""


@dataclass(frozen=True)
class Attention:
    """All subscripts are in the loops of `result`, followed by one more: the depth that `product` sums over."""

    product: Structured
    """Of the queries and the keys."""
    queries: Access
    keys: Access
    depth: Dim
    scoring: Structured | None
    """The elementwise op that scales or masks the products."""
    scores: Access
    """What the softmax takes."""
    intermediates: frozenset[SSAValue]
    """The products, and all that is computed from them on the way to the result."""
    result: Structured
    """The product of the weights and the values."""
    values: Access
    query_loop: int
    key_loop: int
    width_loop: int
    hidden_rows_are_zero: bool
    """Whether a query whose scores are all minus infinity gets weights of 0, and not NaN."""
    drops_nan: bool
    """Whether a weight that is NaN becomes 0."""

    @staticmethod
    def ending_in(result: Structured, may_round: bool = False) -> Attention | None:
        """For a regular op. With `may_round`, the weights may be rounded to a narrower type for the second product."""
        if not _is_plain_product(result):
            return None
        (key,), (weights, values) = result.reduction_loops, result.inputs
        softmax = _Softmax.giving(weights, key, may_round)
        widths = [position for position in result.parallel_loops if position not in weights.loops]
        if softmax is None or len(widths) != 1:
            return None
        scoring, products = _scoring(softmax.scores)
        product = _maker(products.value)
        if product is None or not _is_plain_product(product):
            return None
        point = product.point_writing(products.subscripts)
        point[product.reduction_loops[0]] = loop(len(result.extents))
        queries, keys = sorted((access.at(point) for access in product.inputs), key=lambda x: key in x.loops)
        own = queries.loops - keys.loops - values.loops
        intermediates = _intermediates(products.value, result)
        if key in queries.loops or not own or not intermediates:
            return None
        attention = Attention(
            product=product,
            queries=queries,
            keys=keys,
            depth=product.extents[product.reduction_loops[0]],
            scoring=scoring,
            scores=softmax.scores,
            intermediates=intermediates,
            result=result,
            values=values,
            query_loop=max(sorted(own, reverse=True), key=lambda position: bounds(result.extents[position])[1]),
            key_loop=key,
            width_loop=widths[0],
            hidden_rows_are_zero=softmax.hidden_rows_are_zero,
            drops_nan=softmax.drops_nan,
        )
        # A tile could not compute these from its own products alone.
        return attention if intermediates.isdisjoint(x.value for x in (values, *attention.masks)) else None

    @property
    def nest(self) -> Nest:
        """That of the result, with an epilogue only if that just rearranges it."""
        nest = Nest.around(self.result)
        return nest if nest.epilogue is None or nest.epilogue.only_moves_data else Nest(nest.root, nest.init)

    @property
    def batch_loops(self) -> list[int]:
        """Those that count the heads, and the items of a batch."""
        return [x for x in self.result.parallel_loops if x not in (self.query_loop, self.width_loop)]

    @property
    def weight_type(self) -> Attribute:
        return element_type(self.result.inputs[0].value.type)

    @property
    def masks(self) -> list[Access]:
        """What the scoring reads beside the products, such as a bias."""
        if self.scoring is None:
            return []
        point = self.scoring.point_writing(self.scores.subscripts)
        return [x.at(point) for x in self.scoring.read_inputs if x.value is not self.product.op.results[0]]

    @property
    def may_hide_keys(self) -> bool:
        """Whether the scoring tells keys apart, and the scores of two products bound those of all between them."""
        if self.scoring is None:
            return False
        point = self.scoring.point_writing(self.scores.subscripts)
        indices = [point[get(op, "dim")] for op in self.scoring.body.ops if op.name == "linalg.index"]
        tells_apart = self.key_loop in loops_in([*indices, *(s for access in self.masks for s in access.subscripts)])
        return tells_apart and _is_monotone(self.scoring, self.product.op.results[0])


@dataclass(frozen=True)
class _Softmax:
    scores: Access
    hidden_rows_are_zero: bool
    drops_nan: bool

    @staticmethod
    def giving(weights: Access, key: int, may_round: bool) -> _Softmax | None:
        weight: object = _formula(weights, key)
        drops_nan = False
        weight = _unrounded(weight) if may_round else weight
        match weight:
            case ("select", ("uno" | "une", a, b), 0.0, kept) if {a, b} <= {kept, ("extf", kept)}:
                weight, drops_nan = _unrounded(kept) if may_round else kept, True
        match weight:
            case ("divf", power, total) | ("mulf", power, ("divf", 1.0, total)):
                guards_total = False
            case ("mulf", power, ("select", ("oeq", tested, 0.0), 0.0, ("divf", 1.0, total))) if tested == total:
                guards_total = True
            case _:
                return None
        match power:
            case ("exp", ("subf", Access() as scores, shift)) if total == ("sum", power):
                peak: Formula = ("max", scores)
            case _:
                return None
        guards_peak = shift == ("select", ("oeq", peak, -math.inf), 0.0, peak)
        if shift != peak and not guards_peak:
            return None
        return _Softmax(scores, drops_nan or (guards_peak and guards_total), drops_nan)


def _unrounded(formula: object) -> object:
    return formula[1] if isinstance(formula, tuple) and formula[0] == "truncf" else formula


def _formula(access: Access, key: int, depth: int = MAX_FORMULA_DEPTH) -> Formula:
    """What an element is, down to the tensors whose maximum along the keys is taken."""
    op = _maker(access.value)
    if op is None or not depth or _has_peak(access.value):
        return access
    point = op.point_writing(access.subscripts)
    if op.is_elementwise:
        return _body_formula(op, op.yielded[0], point, key, depth)
    kind = {("arith.addf", 0.0): "sum", ("arith.maximumf", -math.inf): "max"}
    if op.combiner is None or len(op.reduction_loops) != 1 or key in access.loops:
        return access
    point[op.reduction_loops[0]] = loop(key)
    name = kind.get((op.combiner[0], _filled_with(op.output.value)), "other")
    return name, _body_formula(op, op.combiner[1], point, key, depth)


def _body_formula(op: Structured, value: SSAValue, point: list[Dim], key: int, depth: int) -> Formula:
    if not isinstance(value, OpResult):
        read = dict(zip(op.body.args, op.inputs)).get(value)  # type: ignore[call-overload]
        return None if read is None else _formula(read.at(point), key, depth - 1)
    if value.op.name == "arith.constant" and is_float(value.type):
        return float(get(value.op, "value"))
    name = value.op.name.partition(".")[2]
    if name not in SOFTMAX_STEPS or value.op.parent is not op.body or len(op.body.ops) > MAX_FORMULA_STEPS:
        return None
    if name == "cmpf":
        name = FLOAT_PREDICATES[get(value.op, "predicate")]
    return name, *(_body_formula(op, operand, point, key, depth) for operand in value.op.operands)


def _has_peak(value: SSAValue) -> bool:
    reductions = (op for op in map(Structured.of, users(value)) if op and op.inputs and op.inputs[0].value is value)
    return any(op.combiner is not None and op.combiner[0] == "arith.maximumf" for op in reductions)


def _maker(value: SSAValue) -> Structured | None:
    op = Structured.of(value.owner)
    return op if op is not None and op.is_regular and op.is_on_tensors else None


def _filled_with(value: SSAValue) -> float:
    """NaN unless it is a tensor of one constant."""
    fill = producer(value, "linalg.fill")
    constant = producer(fill.operands[0], "arith.constant") if fill else None
    return float(get(constant, "value")) if constant else math.nan


def _is_plain_product(op: Structured) -> bool:
    """Whether it sums the products of two tensors of floats in f32, from zero and along one loop."""
    if not (op.is_contraction and len(op.inputs) == 2 and len(op.reduction_loops) == 1):
        return False
    steps = [inner.name for inner in op.body.ops if inner.name not in ("arith.extf", "linalg.yield")]
    is_in_f32 = element_type(op.output.value.type) == F32
    return is_in_f32 and steps == ["arith.mulf", "arith.addf"] and _filled_with(op.output.value) == 0


def _scoring(scores: Access) -> tuple[Structured | None, Access]:
    """The elementwise op that gives the scores, and where it reads the products."""
    op = _maker(scores.value)
    if op is None or not op.is_elementwise:
        return None, scores
    for read in op.read_inputs:
        maker = _maker(read.value)
        if maker is not None and maker.is_contraction and read.loops == set(op.parallel_loops):
            is_read_once = sum(other.value is read.value for other in op.inputs) == 1
            return (op, read.at(op.point_writing(scores.subscripts))) if is_read_once else (None, scores)
    return None, scores


def _intermediates(products: SSAValue, result: Structured) -> frozenset[SSAValue]:
    """None are given unless they all lead to the result alone, and the softmax is over all of the result's keys."""
    keys, found = result.extents[result.reduction_loops[0]], [products]
    for value in found:
        for user in users(value):
            if user is result.op or user.name == "tensor.dim" or (user.results and user.results[0] in found):
                continue
            op = Structured.of(user)
            if op is None or not op.is_regular or op.is_contraction or user.parent is not result.op.parent:
                return frozenset()
            if any(op.extents[position] != keys for position in op.reduction_loops):
                return frozenset()
            found += user.results
    return frozenset(found)


def _is_monotone(op: Structured, source: SSAValue) -> bool:
    """Whether each step of the body takes what came from `source` just once, and only rises or only falls with it."""
    dependent: set[SSAValue] = {x for x, access in zip(op.body.args, op.inputs) if access.value is source}
    for step in op.body.ops:
        positions = [position for position, operand in enumerate(step.operands) if operand in dependent]
        if positions and step.results:
            is_divided = step.name == "arith.divf" and positions == [0]
            if len(positions) > 1 or not (step.name in MONOTONE or is_divided):
                return False
            dependent.update(step.results)
    return True
