"""Finds how large each buffer of a program can become, by following the bounds of sizes into calls and out again."""

import math

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, SSAValue

from glow.dialects.attributes import get
from glow.dialects.index import Atom, Binary, Dim, Product, Size, Symbol, bounds, variable
from glow.dialects.locations import located
from glow.dialects.module import entry_function, functions
from glow.dialects.shapes import Window, dim_of, producer, shape_of
from glow.dialects.types import INDEX, element_bytes, is_memref
from glow.support.errors import UnsupportedError

Limits = tuple[float, ...]
"""The greatest value of an index, or of each size of a buffer. For any other value there are none."""


class LargestBuffers:
    def __init__(self, module: ModuleOp) -> None:
        self.bytes: dict[Operation, float] = {}
        """By each `memref.alloc` that a run can reach. Infinite if no bound is known."""
        self._functions = {function.sym_name.data: function for function in functions(module)}
        self._limits: dict[SSAValue, Limits] = {}
        self._results: dict[tuple[FuncOp, tuple[Limits, ...]], list[Limits]] = {}
        self._active: set[FuncOp] = set()
        self._call(entry_function(module), ())

    def _call(self, function: FuncOp, given: tuple[Limits, ...]) -> list[Limits]:
        if len(function.body.blocks) > 1 or function in self._active:
            raise UnsupportedError(located(function, "branches between blocks or calls itself, as no decoder does"))
        if (function, given) not in self._results:
            self._active.add(function)
            self._limits.update(zip(function.args, given))
            self._results[function, given] = self._visit(function.body.block)
            self._active.remove(function)
        return self._results[function, given]

    def _visit(self, block: Block) -> list[Limits]:
        """Gives those of what the block hands on."""
        for op in block.ops:
            inner = [self._visit(body) for region in op.regions for body in region.blocks]
            if op.name == "memref.alloc":
                limits = self._of(op.results[0])
                size = math.inf if math.inf in limits else math.prod(limits) * element_bytes(op.results[0].type)
                self.bytes[op] = max(self.bytes.get(op, 0), size)
            elif op.name == "scf.if":
                self._limits.update((x, tuple(map(max, a, b))) for x, a, b in zip(op.results, *inner))
            elif op.name == "func.call" and (callee := self._functions.get(get(op, "callee"))):
                self._limits.update(zip(op.results, self._call(callee, tuple(map(self._of, op.operands)))))
        return list(map(self._of, block.last_op.operands)) if block.last_op else []

    def _of(self, value: SSAValue) -> Limits:
        dims = shape_of(value) if is_memref(value.type) else [dim_of(value)] if value.type == INDEX else []
        return tuple(max(self._most(dim), 0) for dim in dims)

    def _most(self, dim: Dim) -> float:
        if isinstance(dim, int):
            return dim
        ends = (n * (self._greatest(atom) if n > 0 else bounds(variable(atom))[0]) for atom, n in dim.terms.items())
        return min(dim.constant + sum(ends), bounds(dim)[1])

    def _greatest(self, atom: Atom) -> float:
        match atom:
            case Symbol(value=value) if value in self._limits:
                return self._limits[value][0]
            case Symbol(value=value) if (choice := producer(value, "arith.select")) is not None:
                return max(self._most(dim_of(side)) for side in choice.operands[1:])
            case Symbol(limit=limit) if limit is not None:
                return self._most(limit) / atom.divisor
            case Size(value, axis):
                return self._size(value, axis)
            case Binary("min" | "max" as kind, a, b):
                return (min if kind == "min" else max)(self._most(a), self._most(b))
            case Binary("floordiv", a, b) if bounds(b)[0] >= 0:
                return max(self._most(a), 0) / max(bounds(b)[0], 1)
            case Binary("mod", _, b) if bounds(b)[0] >= 0:
                return self._most(b)
            case Product(factors=factors) if all(bounds(variable(factor))[0] >= 0 for factor in factors):
                return math.prod(max(self._greatest(factor), 1) for factor in factors)
        return bounds(variable(atom))[1]

    def _size(self, buffer: SSAValue, axis: int) -> float:
        if (cast := producer(buffer, "memref.cast")) is not None and is_memref(cast.operands[0].type):
            return self._of(cast.operands[0])[axis]
        if (view := producer(buffer, "memref.reinterpret_cast")) is not None:
            return self._most(Window.of(view).sizes[axis])
        return self._limits[buffer][axis] if buffer in self._limits else math.inf
