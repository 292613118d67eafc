"""Builds IR quickly and compactly: ops by name, pure ops shared and hoisted, and symbolic sizes made into values."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Sequence
from functools import cache
from typing import Any, Self

import numpy as np
from xdsl.dialects.arith import FastMathFlagsAttr
from xdsl.dialects.builtin import (
    DYNAMIC_INDEX,
    BytesAttr,
    DenseIntOrFPElementsAttr,
    FloatAttr,
    IndexType,
    IntegerAttr,
    LocationAttr,
    StringAttr,
)
from xdsl.dialects.utils import FastMathFlag
from xdsl.ir import Attribute, Block, Operation, OpResult, Region, SSAValue
from xdsl.utils.exceptions import UnregisteredConstructException

from glow.dialects.attributes import has_plain_values, int_array, integer
from glow.dialects.creation import OpName, create_with_care, own_signature
from glow.dialects.extensions.common import FLOAT_PREDICATES, INTEGER_PREDICATES
from glow.dialects.index import Atom, Binary, Dim, Expr, Product, Size, Symbol, counter, is_nonnegative, maximum, symbol
from glow.dialects.module import is_kernel
from glow.dialects.shapes import INDEX_ARITHMETIC, constant_int
from glow.dialects.types import (
    I1,
    I32,
    INDEX,
    dtype_of,
    element_type,
    is_float,
    is_tensor,
    is_vector,
    like,
    static_sizes,
)

__all__ = ["Emitter"]

Values = Sequence[SSAValue]

CONTRACT = FastMathFlagsAttr([FastMathFlag.ALLOW_CONTRACT])
"""On both a multiplication and the addition of its result, it lets LLVM fuse them where the machine can."""
APPROXIMATE = FastMathFlagsAttr([FastMathFlag.APPROX_FUNC])
"""On a cast from or to bf16, it allows the machine's instructions for bf16, which take a denormal as zero."""

_DIVISIONS = (
    "divui",
    "divsi",
    "remui",
    "remsi",
    "floordivsi",
    "ceildivsi",
    "ceildivui",
    "udiv",
    "sdiv",
    "urem",
    "srem",
)
SHARING_DISTANCE = 96
"""How many ops of a block `Emitter.sharing` looks back, so that a long kernel does not take quadratic time."""
_INDEX_OPS = {"arith.constant", "tensor.dim", "memref.dim", *INDEX_ARITHMETIC}


def uniform_attribute(value: float, type: Attribute) -> Attribute:
    """A scalar, or a vector with that value in every lane."""
    # 0.0 and -0.0 are equal as keys of the cache, so the sign is a key too.
    return _uniform_attribute(value, math.copysign(1, value), type)


@cache
def _uniform_attribute(value: float, sign: float, type: Any) -> Attribute:
    if is_vector(type):
        lanes = np.full(static_sizes(type), value).astype(dtype_of(element_type(type)))
        return DenseIntOrFPElementsAttr(type, BytesAttr(lanes.tobytes()))
    return FloatAttr(float(value), type) if is_float(type) else IntegerAttr(int(value), type, truncate_bits=True)


class Emitter:
    """Appends ops to a block, or inserts them before an op.

    The emitter of a loop body has the enclosing one as its parent. A pure op goes into the outermost of them where its
    operands are defined, and only once.

    >>> emit = Emitter.at(matmul)
    >>> twice = emit.pure("arith.mulf", [x, emit.constant(2, F32)])
    >>> twice is emit.pure("arith.mulf", [x, emit.constant(2, F32)])
    True
    >>> both = emit.value("tensor.concat", [a, a], tensor_type([8, 8], F32), dim=0)
    >>> def add(inner, i, sums):
    ...     return [inner.pure("arith.addf", [sums[0], inner.value("memref.load", [buffer, inner.index(i)], F32)])]
    >>> (total,) = emit.loop(0, 8, add, carried=[twice])
    """

    index_type: Attribute = INDEX

    def __init__(self, block: Block, location: LocationAttr | None = None, before: Operation | None = None) -> None:
        self.block, self.location, self.before = block, location, before
        self.parent: Self | None = None
        self._known: dict[Hashable, SSAValue] = {}
        self._positive: set[SSAValue] = set()

    @classmethod
    def at(cls, op: Operation) -> Self:
        """Inserts before `op`, with its location."""
        assert op.parent is not None
        return cls(op.parent, op.location, op)

    @classmethod
    def sharing(cls, op: Operation) -> Self:
        """As `at`, but it reuses the index arithmetic that comes before `op` in the loops and the kernel around it."""
        emit, owner = cls.at(op), op.parent_op()
        is_nested = owner is not None and owner.name in ("scf.for", "scf.forall", "scf.if")
        if not is_nested and not (owner is not None and is_kernel(owner)):
            return emit
        if is_nested and owner is not None:
            emit.parent = cls.sharing(owner)
            emit._positive = emit.parent._positive
        earlier: Operation | None = op
        for _ in range(SHARING_DISTANCE):
            if (earlier := earlier and earlier.prev_op) is None:
                break
            if earlier.name in _INDEX_OPS:
                (result,), number = earlier.results, earlier.properties.get("value")
                if isinstance(result.type, IndexType):
                    key = (earlier.name, *earlier.operands, INDEX)
                    emit._known[key if number is None else (*key, number)] = result
        return emit

    def move_to(self, op: Operation) -> None:
        """Carries on before a later op of the same block."""
        self.before, self.location = op, op.location

    def nested(self, argument_types: Sequence[Attribute] = ()) -> Self:
        """An emitter for the body of an op that this one is about to create."""
        child = type(self)(Block(arg_types=argument_types), self.location)
        child.parent, child._positive = self, self._positive
        return child

    def insert(self, op: Operation) -> Operation:
        """Puts an op that you have made at this place."""
        if self.before is None:
            self.block.add_op(op)
        else:
            self.block.insert_op_before(op, self.before)
        return op

    def op(
        self,
        name: OpName,
        operands: Values = (),
        types: Sequence[Attribute] = (),
        /,
        *bodies: Block,
        **properties: Any,
    ) -> Operation:
        """Creates an op of this name or class, with a region for each of `bodies`.

        Each keyword is an attribute or a property. A plain number, string, list or array becomes what the op takes.
        """
        regions = [Region(body) for body in bodies] if bodies else ()
        try:
            signature = own_signature(name)
            fits = len(operands) in signature.operands and len(types) in signature.results
            if fits and not (properties and (signature.is_onnx or has_plain_values(properties))):
                op = signature.kind.create(
                    operands=operands,
                    result_types=types,
                    properties=properties,
                    regions=regions,
                    location=self.location,
                )
                return self.insert(op)
        except (UnregisteredConstructException, AttributeError, TypeError):
            # It is a plugin's op, or a mistake that needs explaining.
            pass
        return self.insert(create_with_care(name, operands, types, properties, regions, self.location))

    def value(self, name: OpName, operands: Values, type: Attribute | None = None, /, **properties: object) -> SSAValue:
        """Creates an op with one result, here and now."""
        return self.op(name, operands, [] if type is None else [type], **properties).results[0]

    def pure(self, name: str, operands: Values, type: Attribute | None = None, /, **properties: object) -> SSAValue:
        """The result of an op without effects. Its type is by default that of its last operand."""
        try:
            type = type or operands[-1].type
            is_safe = name.partition(".")[2] not in _DIVISIONS or self._is_safe_divisor(operands[1])
            home = self._home(operands) if is_safe else self
            key = (name, *operands, type, *properties.values())
            known = home._known.get(key)
        except (AttributeError, IndexError, TypeError):
            # A list cannot be part of a key. Anything else is a mistake, which `value` explains.
            return self.value(name, operands, type, **properties)
        if known is None:
            home.location, kept = self.location, home.location
            known = home.op(name, operands, [type], **properties).results[0]
            home.location = kept
            # As keys, the plain numbers 0.0 and -0.0 would be one.
            if not properties or not has_plain_values(properties):
                home._known[key] = known
        return known

    @staticmethod
    def can_run_anywhere(op: Operation) -> bool:
        """For an op without effects: whether it cannot trap."""
        return op.name.partition(".")[2] not in _DIVISIONS or constant_int(op.operands[1]) not in (None, 0, -1)

    def _is_safe_divisor(self, value: SSAValue) -> bool:
        """Whether dividing by it cannot trap, so that the division may move out of a loop or a branch."""
        return value in self._positive or constant_int(value) not in (None, 0, -1)

    def _home(self, operands: Values) -> Self:
        if self.parent is None:
            return self
        blocks = [value.op.parent if isinstance(value, OpResult) else value.owner for value in operands]
        home = self
        while home.parent is not None and home.block not in blocks:
            home = home.parent
        return home

    def constant(self, value: float, type: Attribute) -> SSAValue:
        """A scalar, or a vector with that value in every lane."""
        return self.pure("arith.constant", (), type, value=uniform_attribute(value, type))

    def compare(self, predicate: str, a: SSAValue, b: SSAValue) -> SSAValue:
        """The predicate is spelt as in the text of `arith.cmpi` or `arith.cmpf`, such as "slt" or "oeq"."""
        name, predicates = ("arith.cmpf", FLOAT_PREDICATES) if is_float(a.type) else ("arith.cmpi", INTEGER_PREDICATES)
        return self.pure(name, (a, b), like(a.type, I1), predicate=integer(predicates.index(predicate)))

    def select(self, condition: SSAValue, a: SSAValue, b: SSAValue) -> SSAValue:
        """Gives `a` where the condition holds, and `b` elsewhere."""
        return self.pure("arith.select", (condition, a, b))

    def index(self, dim: Dim) -> SSAValue:
        """Computes a symbolic expression."""
        if (known := self._known.get(dim)) is None:
            known = self._known[dim] = self.constant(dim, self.index_type) if isinstance(dim, int) else self._sum(dim)
        return known

    def _sum(self, dim: Expr) -> SSAValue:
        terms = [self._term(atom, weight) for atom, weight in dim.terms.items()]
        if len(terms) > 1:
            # With the outermost terms first, the partial sums leave the inner loops.
            terms.sort(key=lambda term: self._depth(term[0]))
        scaled = [
            value if weight == 1 else self.pure("arith.muli", (value, self.index(weight))) for value, weight in terms
        ]
        total, *rest = scaled + ([self.index(dim.constant)] if dim.constant else [])
        for value in rest:
            total = self.pure("arith.addi", (total, value))
        return total

    def _term(self, atom: Atom, weight: int) -> tuple[SSAValue, int]:
        if isinstance(atom, Symbol) and weight % atom.divisor == 0:
            return atom.value, weight // atom.divisor
        return self.atom(atom), weight

    def _depth(self, value: SSAValue) -> int:
        depth, home = 0, self._home([value])
        while home.parent is not None:
            depth, home = depth + 1, home.parent
        return depth

    def indices(self, dims: Sequence[Dim]) -> list[SSAValue]:
        """The `index` of each."""
        return [self.index(dim) for dim in dims]

    def atom(self, atom: Atom) -> SSAValue:
        match atom:
            case Symbol(divisor=1):
                return atom.value
            case Symbol():
                return self.pure("arith.divui", (atom.value, self.index(atom.divisor)))
            case Size():
                name = "tensor.dim" if is_tensor(atom.value.type) else "memref.dim"
                return self.pure(name, (atom.value, self.index(atom.axis)))
            case Product():
                total, *rest = map(self.atom, atom.factors)
                for value in rest:
                    total = self.pure("arith.muli", (total, value))
                return total
            case Binary(kind="min" | "max"):
                return self.pure(f"arith.{atom.kind}si", self.indices((atom.lhs, atom.rhs)))
            case Binary():
                return self._division(atom)
        raise AssertionError(f"{atom} has no value outside of its loop")

    def _division(self, atom: Binary) -> SSAValue:
        # A size may be 0. Nothing then uses the quotient, but computing it must not trap.
        lhs, rhs = self.indices((atom.lhs, maximum(atom.rhs, 1) if is_nonnegative(atom.rhs) else atom.rhs))
        if is_nonnegative(atom.rhs):
            self._positive.add(rhs)
        else:
            rhs = self.select(self.compare("eq", rhs, self.index(0)), self.index(1), rhs)
        if is_nonnegative(atom.lhs) and is_nonnegative(atom.rhs):
            return self.pure("arith.divui" if atom.kind == "floordiv" else "arith.remui", (lhs, rhs))
        quotient = self.pure("arith.floordivsi", (lhs, rhs))
        if atom.kind == "floordiv":
            return quotient
        return self.pure("arith.subi", (lhs, self.pure("arith.muli", (quotient, rhs))))

    def split(self, dims: Sequence[Dim]) -> tuple[Attribute, list[SSAValue]]:
        """The static array and the operands in which an op stores a list of sizes or offsets."""
        static = int_array(dim if isinstance(dim, int) else DYNAMIC_INDEX for dim in dims)
        return static, [self.index(dim) for dim in dims if not isinstance(dim, int)]

    def check(self, condition: SSAValue, message: str) -> None:
        """Stops the run with `message` unless the condition holds."""
        self.op("cf.assert", [condition], msg=StringAttr(message))

    def loop(
        self,
        start: Dim,
        stop: Dim,
        body: Callable[[Self, Dim, Values], Values | None],
        carried: Values = (),
        step: int = 1,
    ) -> Values:
        """An `scf.for` from `start`, which is not negative. A single pass gets no loop.

        `body` gets an emitter, the counter and the carried values, and gives those for the next step.
        """
        length = stop - start
        if isinstance(length, int) and length <= step:
            return (body(self, start, carried) or ()) if length > 0 else carried
        bounds = self.indices((start, stop, step))
        types = [value.type for value in carried]
        inner = self.nested([self.index_type, *types])
        position, *arguments = inner.block.args
        inner.op("scf.yield", body(inner, symbol(position, nonnegative=True), arguments) or ())
        return self.op("scf.for", [*bounds, *carried], types, inner.block).results

    def open_for(self, start: Dim, stop: Dim, step: Dim, carried: Values = ()) -> tuple[Operation, Self, Dim]:
        """An `scf.for` that yields what it gets, an emitter for its body, and its counter."""
        types = [value.type for value in carried]
        body = Block(arg_types=[self.index_type, *types])
        loop = self.op("scf.for", [*self.indices((start, stop, step)), *carried], types, body)
        terminator = type(self)(body, self.location).op("scf.yield", body.args[1:])
        return loop, self.inside(loop, terminator), counter(body.args[0], start, stop, step)

    def open_forall(self, counts: Sequence[Dim], shared: Values = ()) -> tuple[Operation, Self, list[Dim]]:
        """An `scf.forall` from 0 that inserts nothing yet, an emitter for its body, and its counters."""
        types, (static, dynamic) = [value.type for value in shared], self.split(counts)
        body = Block(arg_types=[*[INDEX] * len(counts), *types])
        loop = self.op(
            "scf.forall",
            [*dynamic, *shared],
            types,
            body,
            staticLowerBound=int_array([0] * len(counts)),
            staticUpperBound=static,
            staticStep=int_array([1] * len(counts)),
            operandSegmentSizes=segment_sizes(0, len(dynamic), 0, len(shared)),
        )
        terminator = type(self)(body, self.location).op("scf.forall.in_parallel", (), (), Block())
        return loop, self.inside(loop, terminator), [counter(x, 0, count, 1) for x, count in zip(body.args, counts)]

    def inside(self, parent: Operation, before: Operation) -> Self:
        """An emitter within an op that this block holds already. What it hoists goes before that op."""
        outer = type(self)(self.block, self.location, parent)
        outer.parent, outer._positive = self.parent, self._positive
        # What this emitter has made after the op is of no use inside it.
        outer._known = self._known if self.before is parent else {}
        inner = type(self).at(before)
        inner.parent, inner._positive, inner.location = outer, self._positive, self.location
        return inner

    def loops(
        self, extents: Sequence[Dim], body: Callable[[Self, list[Dim], Values], Values | None], carried: Values = ()
    ) -> Values:
        """A nest of loops from 0, the first outermost."""
        if not extents:
            return body(self, [], carried) or ()

        def outermost(inner: Self, first: Dim, values: Values) -> Values:
            return inner.loops(extents[1:], lambda emit, rest, state: body(emit, [first, *rest], state), values)

        return self.loop(0, extents[0], outermost, carried)

    def branch(
        self,
        condition: SSAValue,
        then: Callable[[Self], Values | None],
        otherwise: Callable[[Self], Values | None] = lambda _: (),
    ) -> Values:
        """An `scf.if`."""
        blocks = []
        for body in (then, otherwise):
            inner = self.nested()
            yielded = inner.op("scf.yield", body(inner) or ())
            blocks.append(inner.block)
        return self.op("scf.if", [condition], yielded.operand_types, *blocks).results


def segment_sizes(*counts: int) -> Attribute:
    """The `operandSegmentSizes` of an op with several groups of operands."""
    return int_array(counts, I32)
