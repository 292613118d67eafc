"""Measures the error at every layer, and finds the first at which the two sides part."""

from __future__ import annotations

import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from glow.apps.validation.layers import Layer, Trace
from glow.apps.validation.matching import match_layers
from glow.apps.validation.measures import Errors, Tolerance
from glow.support.arrays import Array

AMPLIFICATION = 100
"""A layer's error is not blamed for an output's that is more than this many times as large."""


@dataclass(frozen=True)
class LayerError:
    layer: Layer
    other: Layer
    other_value: Array
    """In the layout of `layer`."""
    errors: Errors
    error: float
    """By the tolerance's measure."""
    added: float
    """Beyond the largest error of the layers that it is computed from."""


@dataclass(frozen=True)
class Divergence:
    layer: Layer
    """The first that went wrong, as far as can be told."""
    group: Sequence[Layer]
    """With those that cannot be told apart from it, because the other side fuses them."""
    seen: LayerError | None
    """Where the group's result was compared. None if that is only at the model's output."""


@dataclass(frozen=True)
class Layers:
    side: int
    """Whose layers they are."""
    compared: Sequence[LayerError]
    """In the model's order."""
    divergence: Divergence | None

    @property
    def ranked(self) -> list[LayerError]:
        return sorted(self.compared, key=lambda entry: -entry.error)


def localise(
    traces: Sequence[Trace], side: int, tolerance: Tolerance, wrong: Collection[str], output_error: float
) -> Layers:
    """`wrong` names the outputs that disagree, as that side names them."""
    layers = traces[side].layers
    matches = match_layers(layers, traces[1 - side].layers)
    compared: dict[str, LayerError] = {}
    inherited: dict[str, float] = {}
    for layer in layers:
        before = inherited[layer.tensor] = max((inherited.get(source, 0) for source in layer.sources), default=0)
        if (match := matches.get(layer.tensor)) and layer.value is not None and match.other.value is not None:
            other = match.layout.aligned(layer.value, match.other.value)
            errors = Errors.between(layer.value, other)
            error = inherited[layer.tensor] = tolerance.error(errors)
            added = error - before if error > before else 0
            compared[layer.tensor] = LayerError(layer, match.other, other, errors, error, added)
    middle = math.sqrt(tolerance.passes * tolerance.fails)
    limit = min(max(output_error / AMPLIFICATION, tolerance.passes), middle)
    ends = wrong if traces[side].has_nodes or not wrong else [layer.tensor for layer in layers[-1:]]
    return Layers(side, list(compared.values()), _divergence(layers, compared, ends, limit))


def _divergence(
    layers: Sequence[Layer], compared: dict[str, LayerError], wrong: Collection[str], limit: float
) -> Divergence | None:
    """It looks back from the wrong outputs, and never past a layer that agrees.

    What lies behind such a layer is sound even if it seems to differ, as when a scale was moved between nodes.
    """
    agreeing = {tensor for tensor, entry in compared.items() if entry.error <= limit}
    suspects = _ancestors(layers, wrong, agreeing)
    first = next((layer for layer in suspects if layer.tensor in compared or layer.tensor in wrong), None)
    if first is None:
        return None
    group = _ancestors(layers, [first.tensor], agreeing)
    return Divergence(
        next((layer for layer in group if layer.has_weights), group[0]), group, compared.get(first.tensor)
    )


def _ancestors(layers: Sequence[Layer], tensors: Collection[str], barriers: Collection[str]) -> list[Layer]:
    needed, found = set(tensors), []
    for layer in reversed(layers):
        if layer.tensor in needed and layer.tensor not in barriers:
            found.append(layer)
            needed.update(layer.sources)
    return found[::-1]
