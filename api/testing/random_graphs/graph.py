"""A graph that grows a node at a time.

ONNX Runtime evaluates each node as it is added, on two sets of inputs that differ in their symbolic dimensions. That
gives the shapes and the expected values, and shows which values are safe to go on with.
"""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from random import Random
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from glow.support.arrays import Array
from glow.testing.oracle import NotInReferenceError
from glow.testing.random_graphs.errors import Application, Rounding, estimate
from glow.testing.random_graphs.evaluation import evaluate, info_of, model_of
from glow.testing.random_graphs.value import Estimate, Shape, Value

RUNS = range(2)
FLOATS = ("float32", "float64", "float16")
SIGNED = (*FLOATS, "int32", "int64", "int8")
NUMBERS = (*SIGNED, "uint8")
ANY = (*NUMBERS, "bool")
STATIC_SIZES = (2, 3, 1, 4, 5, 8, 7, 16, 17, 6, 12, 33, 64)
"""Below, at and just past the widths of vectors and tiles."""
SYMBOLIC_SIZES = ((2, 5), (3, 1), (17, 4), (1, 9), (8, 35), (6, 0))
"""What a symbolic dimension stands for in each run."""
MOST_ELEMENTS = 20_000
LARGEST = 1000
"""For integers, so that none wraps."""
HUGE = {"float16": 6e4, "float32": 1e30, "float64": 1e30}


class Unfit(Exception):
    """This step does not suit the values at hand."""


def require(condition: object) -> None:
    if not condition:
        raise Unfit


def is_static(*sizes: object) -> bool:
    return all(isinstance(size, int) for size in sizes)


def _concrete(shape: Shape, run: int) -> list[int]:
    return [size if is_static(size) else size[run] for size in shape]


def _widened(x: Estimate) -> Estimate:
    """An operator on float16 computes in float32."""
    return replace(x, array=x.array.astype(np.float32)) if x.array.dtype == np.float16 else x


def _estimates(node: onnx.NodeProto, operands: dict[str, Estimate], rounds: Rounding) -> list[Estimate]:
    wide = {name: _widened(x) for name, x in operands.items()}
    is_half = node.op_type != "Cast" and any(x.array.dtype == np.float16 for x in operands.values())
    estimates = []
    for position, result in enumerate(evaluate(node, {name: x.array for name, x in wide.items()})):
        dtype = np.dtype(np.float16) if is_half and result.dtype == np.float32 else result.dtype
        estimates.append(estimate(Application(node, wide, position, result, rounds), dtype))
    return estimates


class Graph:
    def __init__(self, random: Random, may_be_extreme: bool = False) -> None:
        """With `may_be_extreme`, half of the graphs get holes of zeros, NaN and huge values in some of their floats."""
        self.random = random
        # With a wider range, Hypothesis would mix in numbers from the source, and an edit would change the graphs.
        self.data = np.random.default_rng(random.randint(0, 99))
        self.is_dynamic = self.chance(3)
        self.is_extreme = may_be_extreme and self.chance(2)
        self.dtype = self.choose(*["float32"] * 16, *["float16"] * 2, *ANY)
        self.operators: Collection[str] | None = None
        """Those that a step may add, apart from its helpers. None stands for all."""
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[Value] = []
        self.outputs: list[Value] = []
        self.inputs: dict[Value, Shape] = {}
        self.values: list[Value] = []
        """What later steps may use: inputs and results, but no constants."""
        self._names = 0

    def __repr__(self) -> str:
        return onnx.printer.to_text(self.model())

    def choose(self, *options: Any) -> Any:
        require(options)
        return self.random.choice(options)

    def chance(self, one_in: int) -> bool:
        return self.random.randint(1, one_in) == one_in

    def some(self, options: Sequence[int]) -> list[int]:
        """At least one, in order."""
        first = self.choose(*options)
        return [option for option in options if option == first or self.chance(3)]

    def axis(self, x: Value) -> int:
        """Counted from either end."""
        return int(self.choose(*range(x.rank), *range(-x.rank, 0)))

    def size(self, *options: int) -> Any:
        return self.choose(*SYMBOLIC_SIZES) if self.is_dynamic and self.chance(3) else self.choose(*options)

    def shape(self, rank: int) -> Shape:
        shape: Shape = []
        room = MOST_ELEMENTS // 8
        for _ in range(rank):
            size = self.size(*(size for size in STATIC_SIZES if size <= max(room, 2)))
            shape.insert(0, size)
            room //= np.max(size)
        return shape

    def name(self, prefix: str) -> str:
        self._names += 1
        return f"{prefix}{self._names}"

    def _array(self, shape: Shape, dtype: str) -> Array:
        require(math.prod(shape) <= MOST_ELEMENTS)
        if dtype == "bool":
            return np.asarray(self.data.integers(0, 2, shape), bool)
        whole = self.data.integers(0 if dtype.startswith("u") else -6, 7, shape)
        return self.spoiled(np.asarray(whole / 4, dtype)) if dtype in FLOATS else np.asarray(whole, dtype)

    def spoiled(self, array: Array) -> Array:
        """In an extreme graph, at times with a box of zeros, and with an element that is NaN or huge."""
        if not self.is_extreme or array.size < 2:
            return array
        if self.data.random() < 1 / 3:
            ends = [np.sort(self.data.integers(0, size + 1, 2)) for size in array.shape[-2:]]
            box = [slice(None)] * (array.ndim - len(ends)) + [slice(*pair) for pair in ends]
            array[tuple(box)] = 0
        for odd in (np.nan, HUGE[array.dtype.name] * self.data.choice([1, -1])):
            if self.data.random() < 1 / 4:
                array.flat[self.data.integers(array.size)] = odd
        return array

    def input(self, shape: Shape, dtype: str, make: Callable[[Shape, str], Array] | None = None) -> Value:
        """A symbolic dimension has no name at times, so that the compiler cannot know that two are equal."""
        arrays = tuple((make or self._array)(_concrete(shape, run), dtype) for run in RUNS)
        value = Value.exact(self.name("x"), arrays)
        named = not (self.is_dynamic and self.chance(5))
        self.inputs[value] = [s if is_static(s) else f"n{s[0]}_{s[1]}" if named else None for s in shape]
        return value

    def constant(self, array: object, dtype: str = "int64") -> Value:
        value = Value.exact(self.name("c"), (np.asarray(array, dtype),) * len(RUNS))
        self.constants.append(value)
        return value

    def weights(self, shape: Shape, dtype: str) -> Value:
        """Mostly a constant."""
        if is_static(*shape) and not self.chance(4):
            return self.constant(self._array(shape, dtype), dtype)
        return self.input(shape, dtype)

    def pick(self, dtypes: Sequence[str] = ANY, ranks: Sequence[int] = range(6), exact: bool = False) -> Value:
        """Mostly the newest value that suits, so that chains form."""
        found = [x for x in self.values if x.dtype in dtypes and x.rank in ranks and (x.is_exact or not exact)]
        if not found:
            rank = self.choose(*(rank for rank in (2, 4, 3, 4, 1, 2, 3, 4, 5, 0) if rank in ranks))
            x = self.input(self.shape(rank), self.dtype if self.dtype in dtypes else dtypes[0])
            if self.is_dynamic and rank and is_static(x.shape[-1]) and self.chance(2):
                # Constant weights can then meet a symbolic axis, which is most often the one that is summed.
                self.inputs[x][-1] = f"k{x.shape[-1]}"
            self.values.append(x)
            return x
        return self.random.choice(found) if self.chance(4) else found[-1]

    def partner(self, x: Value, dtype: str | None = None, exact: bool = False) -> Value:
        """An earlier value or a new one, which broadcasts with `x`."""
        dtype = dtype or x.dtype

        def suits(y: Value) -> bool:
            pairs = zip(reversed(x.shape), reversed(y.shape))
            return y.dtype == dtype and (y.is_exact or not exact) and all(1 in p or p[0] == p[1] for p in pairs)

        found = [y for y in self.values if suits(y) and y is not x]
        if found and not self.chance(3):
            return self.random.choice(found)
        shape = [1 if self.chance(3) else size for size in x.shape]
        return self.weights(shape[self.random.randint(0, x.rank) if self.chance(2) else 0 :], dtype)

    def add(
        self,
        operator: str,
        *operands: Value | None,
        rounds: Rounding = "unless coarse",
        results: int = 1,
        hidden: bool = False,
        captures: Iterable[Value] = (),
        **attributes: Any,
    ) -> Value:
        """Adds a node. Where it `rounds` "never", every correct implementation gives the same bits."""
        require(hidden or self.operators is None or operator in self.operators)
        given = list(dict.fromkeys(filter(None, (*operands, *captures))))
        names = [self.name("v") for _ in range(results)]
        node = helper.make_node(operator, [x.name if x else "" for x in operands], names, **attributes)
        try:
            runs = [_estimates(node, {x.name: x.runs[run] for x in given}, rounds) for run in RUNS]
        except NotInReferenceError:
            raise Unfit from None
        values = [Value(name, estimates) for name, estimates in zip(names, zip(*runs))]
        for value in values:
            require(all(array.size <= MOST_ELEMENTS for array in value.arrays))
            require(value.dtype in FLOATS or value.within(-LARGEST, LARGEST))
        self.nodes.append(node)
        if not hidden:
            self.values.extend(values)
        return values[0]

    def choose_outputs(self) -> None:
        """Every result that nothing uses, and some of the others."""
        used = {name for node in self.nodes for name in node.input}
        results = [x for x in self.values if x not in self.inputs]
        self.outputs = [x for x in results if x.name not in used or self.chance(8)] or results[-1:] or self.values[-1:]

    def model(self) -> onnx.ModelProto:
        inputs = [info_of(x.name, x.arrays[0], shape) for x, shape in self.inputs.items()]
        outputs = [info_of(x.name, x.arrays[0]) for x in self.outputs]
        constants = [numpy_helper.from_array(x.arrays[0], x.name) for x in self.constants]
        return model_of(self.nodes, inputs, outputs, constants)

    def feeds(self) -> list[dict[str, Array]]:
        return [{x.name: x.arrays[run] for x in self.inputs} for run in RUNS]
