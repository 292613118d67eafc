"""Runs IR on tensors in the interpreter, which shares nothing with the lowerings that follow.

The interpreter only notices that something may be wrong. The sanitizer then says what.
"""

import hashlib
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, Region, SSAValue, Use
from xdsl.traits import SymbolTable

from glow.apps.numerics.instrumented import drop_schedules
from glow.apps.numerics.sanitizer import FILLS, are_same
from glow.apps.numerics.shadow import Fill
from glow.dialects.attributes import get
from glow.dialects.index import as_loop
from glow.dialects.locations import located
from glow.dialects.module import functions, interface_of
from glow.dialects.rewriting import fingerprint, free_values, users
from glow.dialects.shapes import Window, loop_arguments, loop_inits, producer
from glow.dialects.structured import Structured
from glow.dialects.types import is_memref, is_vector
from glow.interpreter.evaluator import Evaluator
from glow.interpreter.structured import subscripts_at
from glow.operators.conversion import convert_module
from glow.operators.meanings import leave_for_interpreter
from glow.passes.sanitizer.instrument_races import racing_loops
from glow.runtime.arguments import input_arrays, output_values
from glow.runtime.feeds import named_arrays
from glow.support.arrays import Array
from glow.support.errors import GlowError, UnsupportedError
from glow.support.interface import Interface

INSERT = "tensor.parallel_insert_slice"
MAX_ITERATIONS = 50_000
"""Loops that run longer are left to compiled code."""


class Suspicion(GlowError):
    """The IR seems to be at fault."""


class Interpretation:
    """Of a copy of one module. It raises `UnsupportedError` if only compiled code can run it."""

    def __init__(self, module: ModuleOp) -> None:
        _require_tensors(module)
        self._module = module.clone()
        leave_for_interpreter(self._module)
        convert_module(self._module)
        _require_tensors(self._module)
        drop_schedules(self._module)
        self.interface: Interface = interface_of(self._module)

    def run(self, inputs: dict[str, Any], results: "KnownResults") -> dict[str, Array]:
        arrays, outputs = input_arrays(self.interface, inputs), self.interface.outputs

        def run_with(fill: Fill) -> dict[str, Array]:
            try:
                parts = _CheckingEvaluator(fill, results).run_entry(self._module, arrays)
                return named_arrays(outputs, output_values(outputs, parts))
            except (IndexError, ValueError) as error:
                raise Suspicion(f"its arrays do not fit its ops: {error}") from None

        plain = run_with(Fill())
        if any(op.name == "tensor.empty" and _may_be_read(op.results[0]) for op in self._module.walk()):
            for fill in FILLS:
                if not are_same(plain, run_with(fill)):
                    raise Suspicion("its results depend on the contents of a tensor.empty")
        results.forget_unused()
        return plain


def _require_tensors(module: ModuleOp) -> None:
    types = [type for function in functions(module) for type in function.function_type.inputs]
    for op in module.walk():
        types += op.result_types
        if op.name.startswith("llvm.") or op.name == "scf.parallel":
            raise UnsupportedError(located(op, "cannot be interpreted"))
    if any(is_memref(type) or is_vector(type) for type in set(types)):
        raise UnsupportedError("memrefs and vectors cannot be interpreted")


def _may_be_read(empty: SSAValue) -> bool:
    return not all(map(_ignores_contents, empty.uses))


def _ignores_contents(use: Use) -> bool:
    if (op := Structured.of(use.operation)) is not None:
        is_overwritten = op.is_regular and not op.reduction_loops
        return op.body.args[use.index].first_use is None and (use.index < len(op.inputs) or is_overwritten)
    if use.operation.name == "scf.forall":
        # That it writes every element is checked as it runs.
        shared = loop_arguments(use.operation)[use.index - len(use.operation.operands)]
        return all(inner.operation.name == INSERT and inner.index == 1 for inner in shared.uses)
    return use.operation.name == "tensor.dim"


class KnownResults:
    """Those of the reductions and the parallel loops in the last module, by what they compute from what."""

    def __init__(self) -> None:
        self._earlier: dict[Hashable, list[Array]] = {}
        self._used: dict[Hashable, list[Array]] = {}

    def of(self, key: Hashable, compute: Callable[[], list[Array]]) -> list[Array]:
        if key not in self._used:
            self._used[key] = self._earlier.get(key) or compute()
        return self._used[key]

    def forget_unused(self) -> None:
        self._earlier, self._used = self._used, {}


class _CheckingEvaluator(Evaluator):
    def __init__(self, fill: Fill, results: KnownResults) -> None:
        super().__init__(MAX_ITERATIONS)
        self._fill, self._results = fill, results
        self._touched: dict[SSAValue, Array] = {}

    def _evaluate(self, op: Operation) -> Sequence[Array]:
        if op.name == "func.call":
            callee = SymbolTable.lookup_symbol(op, get(op, "callee"))
            if callee is None or len(callee.regions[0].blocks) != 1:
                raise UnsupportedError(located(op, "cannot be interpreted"))
            evaluator = _CheckingEvaluator(self._fill, self._results)
            return evaluator.call(callee.regions[0].block, [self[value] for value in op.operands])
        return super()._evaluate(op)

    def _tensor_op(self, op: Operation, operands: list[Array]) -> Array:
        if op.name in ("tensor.extract", "tensor.insert"):
            array, *subscripts = operands[1:] if op.name == "tensor.insert" else operands
            _require_inside(op, subscripts, array.shape)
        elif op.name in ("tensor.extract_slice", "tensor.insert_slice"):
            self._require_window(op, operands[1 if op.name == "tensor.insert_slice" else 0])
        result = super()._tensor_op(op, operands)
        return self._filled(result) if op.name == "tensor.empty" and self._fill != Fill() else result

    def _require_window(self, op: Operation, array: Array) -> None:
        window: Any = Window.of(op, self._int)
        ranges = zip(window.offsets, window.sizes, window.steps)
        _require_inside(op, [first + step * np.arange(size) for first, size, step in ranges], array.shape)

    def _filled(self, array: Array) -> Array:
        noise = np.random.default_rng(0).integers(0, self._fill.noise + 1, array.nbytes, np.uint8)
        data: Array = noise ^ np.uint8(self._fill.byte)
        return (data & 1 if array.dtype == bool else data).view(array.dtype).reshape(array.shape)

    def _structured(self, op: Structured, operands: Sequence[Array]) -> list[Array]:
        _check_structured(op, operands)
        compute = partial(super()._structured, op, operands)
        return self._remembered(op.op, compute) if op.reduction_loops else compute()

    def _forall(self, op: Operation) -> list[Array]:
        return self._remembered(op, partial(self._checked_forall, op), self._fill)

    def _checked_forall(self, op: Operation) -> list[Array]:
        pairs = list(zip(loop_arguments(op), loop_inits(op)))
        self._touched |= {shared: np.zeros(self[init].shape, bool) for shared, init in pairs}
        results = super()._forall(op)
        for shared, init in pairs:
            if not self._touched.pop(shared).all() and producer(init, "tensor.empty"):
                raise Suspicion(located(op, "leaves elements of a tensor.empty unwritten"))
        return results

    def _iterate(self, body: Block, arguments: Sequence[Array]) -> list[Array]:
        """No two iterations of an `scf.forall` may touch the same element of a tensor that they share."""
        results = super()._iterate(body, arguments)
        for shared in filter(self._touched.__contains__, body.args):
            slices = [user for user in users(shared) if user.name != "tensor.dim"]
            if not all(x.name == INSERT or (x.name == "tensor.extract_slice" and x.parent is body) for x in slices):
                raise Suspicion(located(slices[0], "may race with other iterations"))
            for op in slices:
                self._require_window(op, self[shared])
                if self._touched[shared][self._window(op)].any():
                    raise Suspicion(located(op, "races with another iteration"))
            for op in slices:
                self._touched[shared][self._window(op)] = True
        return results

    def _remembered(self, op: Operation, compute: Callable[[], list[Array]], *settings: Hashable) -> list[Array]:
        if not isinstance(op.parent_op(), FuncOp):
            return compute()
        free = free_values([op])
        block = Block(arg_types=[value.type for value in free])
        block.add_op(op.clone(dict(zip(free, block.args))))
        code = fingerprint(ModuleOp(Region(block)))
        return self._results.of((code, *settings, *(_digest(self[value]) for value in free)), compute)


def _check_structured(op: Structured, operands: Sequence[Array]) -> None:
    if racing_loops(op):
        raise Suspicion(located(op.op, "has a parallel loop whose iterations write the same elements"))
    extents: dict[int, int] = {}
    for access, array in zip((*op.inputs, *op.outputs), operands):
        for position, size in zip(map(as_loop, access.subscripts), array.shape):
            if position is not None and extents.setdefault(position, size) != size:
                raise Suspicion(located(op.op, f"has operands that differ in the extent of loop d{position}"))
    if 0 not in extents.values():
        grid = np.indices([extents[position] for position in sorted(extents)], sparse=True)
        for access, array in zip((*op.inputs, *op.outputs), operands):
            _require_inside(op.op, subscripts_at(access, grid), array.shape)


def _require_inside(op: Operation, subscripts: Sequence[Any], shape: Sequence[int]) -> None:
    """numpy would take a negative subscript from the end, and cut a slice short."""
    if all(map(np.size, subscripts)) and any(np.min(x) < 0 or np.max(x) >= size for x, size in zip(subscripts, shape)):
        raise Suspicion(located(op, "reaches outside its tensor"))


def _digest(array: Array) -> Hashable:
    """A transposed or a broadcast view is hashed as it lies in memory."""
    order = sorted(range(array.ndim), key=lambda axis: -array.strides[axis])
    distinct = array[tuple(slice(None if stride else 1) for stride in array.strides)].transpose(order)
    data = np.ascontiguousarray(distinct).reshape(-1).view(np.uint8)
    return array.shape, distinct.shape, tuple(order), hashlib.sha256(data.data).digest()
