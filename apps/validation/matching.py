"""Finds which layer of one side is which of the other's.

A conversion renames, fuses and transposes, so a name is only a hint. Two layers belong together if each is the nearest
to the other in value, in some layout.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from glow.apps.validation.layers import Layer
from glow.support.arrays import Array

SKETCH = 1024
"""Layers are matched by this many of their elements. Their errors are then measured on all."""
MAX_DISTANCE = 0.7
"""The norm of the difference over the larger norm. Unrelated layers are about 1 or more apart."""
TIE, NOISE = 1.05, 1e-6
NAME_BONUS = 2
"""A layer of the same name is preferred to one that is up to this many times nearer."""
MAX_PERMUTED_RANK = 5
LARGEST = 1e30

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Layout:
    """Two arrays have their elements in the same order once each is transposed so."""

    own: Shape
    other: Shape

    def aligned(self, own: Array, other: Array) -> Array:
        """`other` in the shape and layout of `own`."""
        shape = [own.shape[axis] for axis in self.own]
        return other.transpose(self.other).reshape(shape).transpose(np.argsort(self.own))


def layouts(own: Shape, other: Shape) -> Iterator[Layout]:
    """Of shapes with equally many elements: as they are, with axes exchanged, and reshaped with the channels last."""
    same = Layout(tuple(range(len(own))), tuple(range(len(other))))
    yield same
    axes, units = [i for i in same.other if other[i] != 1], [i for i in same.other if other[i] == 1]
    wanted = [size for size in own if size != 1]
    if sorted(wanted) == sorted(other[i] for i in axes) and len(axes) <= MAX_PERMUTED_RANK:
        orders = (order for order in permutations(axes) if [other[i] for i in order] == wanted)
        yield from (Layout(same.own, (*units, *order)) for order in orders if list(order) != axes)
        return
    if len(own) > 2:
        yield Layout((0, *same.own[2:], 1), same.other)
    if len(other) > 2:
        yield Layout(same.own, (0, *same.other[2:], 1))


@dataclass(frozen=True)
class Match:
    other: Layer
    layout: Layout


def match_layers(own: Sequence[Layer], other: Sequence[Layer]) -> dict[str, Match]:
    """By the tensor of each layer in `own` that has a counterpart."""
    distances = np.full((len(own), len(other)), np.inf)
    choices: dict[tuple[Shape, Shape], list[Layout]] = {}
    chosen = np.zeros(distances.shape, np.int16)
    groups = _by_shape(other)
    for shape, rows in _by_shape(own).items():
        for other_shape, columns in groups.items():
            if math.prod(shape) == math.prod(other_shape):
                choices[shape, other_shape] = list(layouts(shape, other_shape))
                each = [
                    _distances(_sketches(own, rows, layout.own), _sketches(other, columns, layout.other))
                    for layout in choices[shape, other_shape]
                ]
                distances[np.ix_(rows, columns)], chosen[np.ix_(rows, columns)] = np.min(each, 0), np.argmin(each, 0)
    nearest = distances.min(axis=0, initial=np.inf)
    named = {key: column for column, layer in enumerate(other) for key in ((0, layer.name), (1, layer.tensor))}
    matches = {}
    for row, layer in enumerate(own):
        namesakes = [named[key] for key in ((1, layer.tensor), (0, layer.name)) if key in named]
        column = _counterpart(distances[row], nearest, namesakes, row * len(other) / len(own))
        if column is not None:
            value, other_value = layer.value, other[column].value
            assert value is not None and other_value is not None
            matches[layer.tensor] = Match(other[column], choices[value.shape, other_value.shape][chosen[row, column]])
    return matches


def _counterpart(distances: Array, nearest: Array, namesakes: Sequence[int], place: float) -> int | None:
    """`nearest` is each candidate's distance to its own nearest layer, and `place` is where to expect the right one."""
    best = distances.min(initial=np.inf)
    for column in namesakes:
        rival = min(best, nearest[column])
        if np.isfinite(distances[column]) and (distances[column] <= NAME_BONUS * rival + NOISE or rival > MAX_DISTANCE):
            return column
    is_mutual = (distances <= TIE * np.minimum(best, nearest) + NOISE) & (distances < MAX_DISTANCE)
    return min(np.flatnonzero(is_mutual).tolist(), key=lambda column: abs(column - place), default=None)


def _by_shape(layers: Sequence[Layer]) -> dict[Shape, list[int]]:
    groups: dict[Shape, list[int]] = {}
    for position, layer in enumerate(layers):
        if layer.value is not None and layer.value.size:
            groups.setdefault(layer.value.shape, []).append(position)
    return groups


def _sketches(layers: Sequence[Layer], positions: Sequence[int], order: Shape) -> Array:
    arrays = [value.transpose(order) for i in positions if (value := layers[i].value) is not None]
    size = arrays[0].size
    places = np.arange(size) if size <= SKETCH else np.random.default_rng(size).integers(0, size, SKETCH)
    sketches = np.array([array.flat[places] for array in arrays]).astype(np.float64)
    return np.nan_to_num(sketches, posinf=0, neginf=0).clip(-LARGEST, LARGEST)


def _distances(rows: Array, columns: Array) -> Array:
    a, b = (rows**2).sum(axis=1)[:, np.newaxis], (columns**2).sum(axis=1)
    result: Array = np.sqrt((a + b - 2 * rows @ columns.T).clip(0) / np.maximum(np.maximum(a, b), 1 / LARGEST))
    return result
