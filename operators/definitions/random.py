"""Operators that draw random numbers.

A node with a seed has a counter in the model's state, which starts from that seed and steps whenever the node runs.
The others share one, which gets its start from the system. An element is a hash of the counter and of its own
position, so it is computed in any order, on any number of threads.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from xdsl.dialects.builtin import ModuleOp, StringAttr, SymbolRefAttr, UnitAttr
from xdsl.ir import SSAValue

from glow.dialects.emitter import Emitter
from glow.dialects.index import Dim, dot, row_major_strides
from glow.dialects.module import GENERATOR_ATTRIBUTE, generator_of
from glow.dialects.rewriting import SymbolNames
from glow.dialects.types import I64, memref_type
from glow.dialects.weights import elements_attribute
from glow.operators.registry import lowers
from glow.operators.scalars import BOOL, FLOAT32, INT64, Operand, Scalar, highest, lowest
from glow.operators.site import site
from glow.operators.tensor import (
    Tensor,
    full,
    generate,
    reduce,
    reduce_axes,
    require_all,
    require_at_least,
    require_shape,
)
from glow.support.arrays import Array, DType
from glow.support.dtypes import dtype_numbered, kind_of
from glow.support.errors import ModelError
from glow.targets.abi import GeneratorField

UINT64, FLOAT64 = np.dtype("uint64"), np.dtype("float64")
_GOLDEN_STEP = 0x9E3779B97F4A7C15
"""This and the constants in `_mixed` are those of the SplitMix64 generator."""
DEFAULT_DROPOUT_RATIO = 0.5


def _mixed(z: Scalar) -> Scalar:
    z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9
    z = (z ^ z >> 27) * 0x94D049BB133111EB
    return z ^ z >> 31


def _counter(seed: float | None) -> tuple[SSAValue, list[SSAValue]]:
    """The memref and the subscripts of a node's counter."""
    if seed is None:
        start, subscripts = np.zeros(len(GeneratorField), INT64), [site().outer.index(int(GeneratorField.COUNTER))]
    else:
        start, subscripts = np.array(seed, FLOAT64).view(INT64), []
    name = SymbolRefAttr(_global_for(start, is_shared=seed is None))
    return site().outer.value("memref.get_global", (), memref_type(start.shape, I64), name=name), subscripts


def _global_for(start: Array, is_shared: bool) -> str:
    """Adds a global to the module, unless it is the shared one and is there already. Gives its name."""
    emit = site().outer
    while emit.parent is not None:
        emit = emit.parent
    module = emit.block.get_toplevel_object()
    if not isinstance(module, ModuleOp):
        # Shape inference throws away what it emits.
        return "random_counter"
    if is_shared and (generator := generator_of(module)) is not None:
        return generator
    name = SymbolNames(module).new("random_generator" if is_shared else "random_counter")
    variable = Emitter(module.body.block, site().outer.location, module.body.block.first_op).op(
        "memref.global",
        sym_name=StringAttr(name),
        sym_visibility=StringAttr("private"),
        type=memref_type(start.shape, I64),
        initial_value=elements_attribute(start),
    )
    if is_shared:
        variable.attributes[GENERATOR_ATTRIBUTE] = UnitAttr()
    return name


@dataclass(frozen=True)
class _Draw:
    """The random numbers of one run of a node, with one for each element of a shape."""

    key: Scalar
    shape: Sequence[Dim]

    @classmethod
    def next(cls, seed: float | None, shape: Sequence[Dim]) -> Self:
        emit = site().outer
        counter, subscripts = _counter(seed)
        count = Scalar(emit.value("memref.load", [counter, *subscripts], I64), UINT64) + _GOLDEN_STEP
        emit.op("memref.store", [count.value, counter, *subscripts])
        return cls(_mixed(count), shape)

    def uniform(self, subscripts: Sequence[Dim], dtype: DType = FLOAT32) -> Scalar:
        """Above 0 and below 1."""
        position = Scalar.of(dot(subscripts, row_major_strides(self.shape)), UINT64)
        digits = np.finfo(dtype).nmant
        bits = _mixed(self.key + position * _GOLDEN_STEP) >> 64 - digits
        return (bits.astype(f"int{8 * dtype.itemsize}").astype(dtype) + 0.5) * 2.0**-digits


def _working_type(target: DType) -> DType:
    if kind_of(target) != "f":
        raise ModelError(f"cannot give elements of type {target}; set dtype to a float type")
    return FLOAT64 if target == FLOAT64 else FLOAT32


def _uniform(shape: Sequence[Dim], target: DType, low: float, high: float, seed: float | None) -> Tensor:
    working, draw = _working_type(target), _Draw.next(seed, shape)
    return generate(shape, lambda *i: (low + (high - low) * draw.uniform(i, working)).astype(target))


def _normal(shape: Sequence[Dim], target: DType, mean: float, scale: float, seed: float | None) -> Tensor:
    """The Box-Muller transform."""
    working, draw = _working_type(target), _Draw.next(seed, [2, *shape])

    def element(*i: Dim) -> Scalar:
        radius = (-2 * draw.uniform([0, *i], working).math("log")).math("sqrt")
        return (mean + scale * radius * (math.tau * draw.uniform([1, *i], working)).math("cos")).astype(target)

    return generate(shape, element)


def _checked(shape: Sequence[int]) -> Sequence[int]:
    if min(shape, default=0) < 0:
        raise ModelError(f"has a negative size in the shape {list(shape)}")
    return shape


@lowers("RandomUniform")
def random_uniform(*, dtype: int, high: float, low: float, seed: float | None, shape: Sequence[int]) -> Tensor:
    return _uniform(_checked(shape), dtype_numbered(dtype), low, high, seed)


@lowers("RandomUniformLike")
def random_uniform_like(x: Tensor, *, dtype: int | None, high: float, low: float, seed: float | None) -> Tensor:
    return _uniform(x.shape, dtype_numbered(dtype) if dtype else x.dtype, low, high, seed)


@lowers("RandomNormal")
def random_normal(*, dtype: int, mean: float, scale: float, seed: float | None, shape: Sequence[int]) -> Tensor:
    return _normal(_checked(shape), dtype_numbered(dtype), mean, scale, seed)


@lowers("RandomNormalLike")
def random_normal_like(x: Tensor, *, dtype: int | None, mean: float, scale: float, seed: float | None) -> Tensor:
    return _normal(x.shape, dtype_numbered(dtype) if dtype else x.dtype, mean, scale, seed)


@lowers("Bernoulli")
def bernoulli(chance: Tensor, *, dtype: int | None, seed: float | None) -> Tensor:
    target = dtype_numbered(dtype) if dtype else chance.dtype
    working, draw = _working_type(chance.dtype), _Draw.next(seed, chance.shape)
    return generate(chance.shape, lambda *i: (draw.uniform(i, working) < chance[i].astype(working)).astype(target))


@lowers("Multinomial")
def multinomial(logits: Tensor, *, dtype: int, sample_size: int, seed: float | None) -> Tensor:
    """A race: each class arrives after an exponential time, at the rate of its probability, and the first one wins."""
    require_shape(logits, [None, None], "needs logits of shape [batch, classes]")
    batch, classes = logits.shape
    require_at_least(classes, 1, "needs at least one class")
    shape = (batch, *_checked([sample_size]))
    draw = _Draw.next(seed, [*shape, classes])
    peak = reduce_axes(logits, [1], Operand.maximum, lowest(logits.dtype))
    mean_times = (peak - logits).astype(FLOAT32).math("exp")

    def arrival(row: Dim, sample: Dim, which: Dim) -> Scalar:
        # Positive floats are ordered as their bits are, so one integer holds the time and, below it, the class.
        time = -draw.uniform([row, sample, which]).math("log") * mean_times[row, which]
        return abs(time).bitcast("int32").astype(INT64) << 32 | Scalar.of(which)

    first = reduce(shape, [classes], arrival, Operand.minimum, highest(INT64))
    return first.astype("int32").astype(dtype_numbered(dtype))


@lowers("Dropout")
def dropout(x: Tensor, ratio: Tensor | None, training: Tensor | None, *, seed: int | None) -> Sequence[Tensor]:
    if training is None or (training.array is not None and not training.array.any()):
        return x, full(x.shape, 1, BOOL)
    working = _working_type(x.dtype)
    given = full((), DEFAULT_DROPOUT_RATIO, working) if ratio is None else ratio.reshape(()).astype(working)
    dropped = training.reshape(()).where(given, 0)
    require_all((dropped >= 0) & (dropped < 1), "needs a ratio from 0 to below 1")
    draw, scale = _Draw.next(seed, x.shape), 1 / (1 - dropped)
    kept = generate(x.shape, lambda *i: draw.uniform(i, working) >= dropped.item())
    return (x.astype(working) * kept.where(scale, 0)).astype(x.dtype), kept
