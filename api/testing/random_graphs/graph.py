"""A graph that grows a node at a time.

ONNX Runtime evaluates each node as it is added, on two sets of inputs that differ in their symbolic dimensions. That
gives the shapes, and shows which values are safe to go on with: every difference that remains is a fault.
"""

import math
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from glow.support.arrays import Array
from glow.testing.oracle import NotInReferenceError, reference

OPSET = 21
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
GRAIN = 64
"""Sums of products of multiples of 1 / GRAIN are exact in float32, in any order, while they stay below LARGEST."""
PRECISION = {"float16": 1e-2, "float32": 2e-5, "float64": 2e-5}
"""The error allowed, as a share of the largest magnitude on the way to a value."""

Shape = list[Any]
"""Each size is an int, or a pair with its value in each run."""


class Unfit(Exception):
    """This step does not suit the values at hand."""


def require(condition: object) -> None:
    if not condition:
        raise Unfit


@dataclass(frozen=True, eq=False)
class Value:
    name: str
    arrays: tuple[Array, ...]
    """One for each run."""
    scale: float = 1
    precision: float = 0
    """0 if every correct implementation gives the same bits."""

    @property
    def dtype(self) -> str:
        return self.arrays[0].dtype.name

    @property
    def shape(self) -> Shape:
        """A size that differs between the runs is a pair."""
        return [a if a == b else (a, b) for a, b in zip(*(array.shape for array in self.arrays))]

    @property
    def rank(self) -> int:
        return self.arrays[0].ndim

    @property
    def tolerance(self) -> float:
        return self.precision * self.scale

    def least(self, axis: int) -> int:
        return int(min(array.shape[axis] for array in self.arrays))

    def within(self, low: float, high: float) -> bool:
        return all(((low <= array) & (array <= high)).all() for array in map(np.float64, self.arrays))


def is_static(*sizes: object) -> bool:
    return all(isinstance(size, int) for size in sizes)


def _concrete(shape: Shape, run: int) -> list[int]:
    return [size if is_static(size) else size[run] for size in shape]


def _info(value: Value, shape: Shape) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(value.name, helper.np_dtype_to_tensor_dtype(value.arrays[0].dtype), shape)


def _model(nodes: Any, inputs: Any, outputs: Any, initializers: Any = ()) -> onnx.ModelProto:
    graph = helper.make_graph(nodes, "random", inputs, outputs, initializers)
    return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid("", OPSET)])


def _is_coarse(value: Value) -> bool:
    limit = 8 if value.dtype == "float16" else LARGEST
    return value.within(-limit, limit) and all((np.float64(array) * GRAIN % 1 == 0).all() for array in value.arrays)


class Graph:
    def __init__(self, random: Random) -> None:
        self.random = random
        # With a wider range, Hypothesis would mix in numbers from the source, and an edit would change the graphs.
        self.data = np.random.default_rng(random.randint(0, 99))
        self.is_dynamic = self.chance(3)
        self.dtype = self.choose(*["float32"] * 16, *ANY)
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
        return np.asarray(whole / 4 if dtype in FLOATS else whole, dtype)

    def input(self, shape: Shape, dtype: str, make: Callable[[Shape, str], Array] | None = None) -> Value:
        """A symbolic dimension has no name at times, so that the compiler cannot know that two are equal."""
        arrays = tuple((make or self._array)(_concrete(shape, run), dtype) for run in RUNS)
        value = Value(self.name("x"), arrays)
        named = not (self.is_dynamic and self.chance(5))
        self.inputs[value] = [s if is_static(s) else f"n{s[0]}_{s[1]}" if named else None for s in shape]
        return value

    def constant(self, array: object, dtype: str = "int64") -> Value:
        value = Value(self.name("c"), (np.asarray(array, dtype),) * len(RUNS))
        self.constants.append(value)
        return value

    def weights(self, shape: Shape, dtype: str) -> Value:
        """Mostly a constant."""
        if is_static(*shape) and not self.chance(4):
            return self.constant(self._array(shape, dtype), dtype)
        return self.input(shape, dtype)

    def pick(self, dtypes: Sequence[str] = ANY, ranks: Sequence[int] = range(6), exact: bool = False) -> Value:
        """Mostly the newest value that suits, so that chains form."""
        found = [x for x in self.values if x.dtype in dtypes and x.rank in ranks and not (exact and x.precision)]
        if not found:
            rank = self.choose(*(rank for rank in (2, 4, 3, 4, 1, 2, 3, 4, 5, 0) if rank in ranks))
            self.values.append(self.input(self.shape(rank), self.dtype if self.dtype in dtypes else dtypes[0]))
            return self.values[-1]
        return self.random.choice(found) if self.chance(4) else found[-1]

    def partner(self, x: Value, dtype: str | None = None, exact: bool = False) -> Value:
        """An earlier value or a new one, which broadcasts with `x`."""
        dtype = dtype or x.dtype

        def suits(y: Value) -> bool:
            pairs = zip(reversed(x.shape), reversed(y.shape))
            return y.dtype == dtype and not (exact and y.precision) and all(1 in p or p[0] == p[1] for p in pairs)

        found = [y for y in self.values if suits(y) and y is not x]
        if found and not self.chance(3):
            return self.random.choice(found)
        shape = [1 if self.chance(3) else size for size in x.shape]
        return self.weights(shape[self.random.randint(0, x.rank) if self.chance(2) else 0 :], dtype)

    def add(
        self,
        operator: str,
        *operands: Value | None,
        rounds: str = "never",
        results: int = 1,
        hidden: bool = False,
        captures: Iterable[Value] = (),
        **attributes: Any,
    ) -> Value:
        """Adds a node. It `rounds` "never", "always", or, as sums and products do, "unless coarse"."""
        require(hidden or self.operators is None or operator in self.operators)
        given = list(dict.fromkeys(filter(None, (*operands, *captures))))
        names = [self.name("v") for _ in range(results)]
        node = helper.make_node(operator, [x.name if x else "" for x in operands], names, **attributes)
        outputs = [helper.make_empty_tensor_value_info(name) for name in names]
        alone = _model([node], [_info(x, [None] * x.rank) for x in given], outputs)
        try:
            runs = [reference(alone, {x.name: x.arrays[run] for x in given}) for run in RUNS]
        except NotInReferenceError:
            raise Unfit from None
        values = [self._result(Value(name, arrays), given, rounds) for name, arrays in zip(names, zip(*runs))]
        self.nodes.append(node)
        if not hidden:
            self.values.extend(values)
        return values[0]

    def _result(self, value: Value, operands: Sequence[Value], rounds: str) -> Value:
        require(all(array.size <= MOST_ELEMENTS for array in value.arrays) and value.within(-LARGEST, LARGEST))
        if value.dtype not in FLOATS:
            return value
        floats = [x for x in operands if x.dtype in FLOATS]
        precision = max((x.precision for x in floats), default=0)
        is_exact = rounds == "never" or (rounds != "always" and all(map(_is_coarse, (value, *floats))))
        if precision or not is_exact:
            precision = max(precision, PRECISION[value.dtype])
        magnitudes = (float(np.abs(array).max(initial=0)) for array in value.arrays)
        return Value(value.name, value.arrays, max(1, *magnitudes, *(x.scale for x in floats)), precision)

    def choose_outputs(self) -> None:
        """Every result that nothing uses, and some of the others."""
        used = {name for node in self.nodes for name in node.input}
        results = [x for x in self.values if x not in self.inputs]
        self.outputs = [x for x in results if x.name not in used or self.chance(8)] or results[-1:] or self.values[-1:]

    def model(self) -> onnx.ModelProto:
        inputs = [_info(x, shape) for x, shape in self.inputs.items()]
        outputs = [_info(x, [None] * x.rank) for x in self.outputs]
        constants = [numpy_helper.from_array(x.arrays[0], x.name) for x in self.constants]
        return _model(self.nodes, inputs, outputs, constants)

    def feeds(self) -> list[dict[str, Array]]:
        return [{x.name: x.arrays[run] for x in self.inputs} for run in RUNS]
