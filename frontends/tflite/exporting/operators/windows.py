"""Convolutions and pooling. Their results stay channels-last, so the transposes between them cancel."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from glow.dialects.onnx.ops import OnnxOp
from glow.frontends.tflite.exporting.nodes import result_shape
from glow.frontends.tflite.exporting.operators.matrices import bias_or_zeros
from glow.frontends.tflite.exporting.operators.slicing import FAR, concat, padded, part, sliced, split
from glow.frontends.tflite.exporting.registry import exports
from glow.frontends.tflite.exporting.values import FLOAT32, Value, as_value, emit, joined, sizes_of
from glow.frontends.tflite.model import Shape, Tensor, same_padding
from glow.support.errors import UnsupportedError

WINDOW = ("auto_pad", "dilations", "kernel_shape", "pads", "strides")
"""The attributes that `Window` reads."""


@dataclass(frozen=True)
class Window:
    kernel: Sequence[int]
    strides: Sequence[int]
    dilations: Sequence[int]
    pads: Sequence[tuple[int, int]] | None
    """None is TFLite's SAME, for sizes that are not static."""

    @staticmethod
    def of(node: OnnxOp, sizes: Shape, kernel: Shape) -> Window:
        if None in kernel:
            raise UnsupportedError("needs a static kernel shape")
        ones, mode, given = [1] * len(sizes), node.attribute("auto_pad"), node.attribute("pads")
        taps = [size or 0 for size in kernel]
        window = Window(taps, node.attribute("strides") or ones, node.attribute("dilations") or ones, None)
        if not mode.startswith("SAME"):
            given = given if given and mode == "NOTSET" else [0] * 2 * len(sizes)
            return replace(window, pads=list(zip(given, given[len(sizes) :])))
        same = window.same(sizes)
        if same is None and mode == "SAME_LOWER":
            raise UnsupportedError("is only supported with SAME_LOWER on static sizes")
        return replace(window, pads=same if mode == "SAME_UPPER" or not same else [(b, a) for a, b in same])

    @property
    def reach(self) -> list[int]:
        return [(taps - 1) * dilation + 1 for taps, dilation in zip(self.kernel, self.dilations)]

    def same(self, sizes: Shape) -> list[tuple[int, int]] | None:
        pairs = list(map(same_padding, sizes, self.kernel, self.strides, self.dilations))
        return None if None in pairs else [pair for pair in pairs if pair]

    def is_same(self, sizes: Shape) -> bool:
        return self.pads is None or (any(map(any, self.pads)) and list(self.pads) == self.same(sizes))

    def pad(self, x: Value, fill: float) -> Value:
        """`x` is channels-last."""
        before, after = (as_value(list(side)) for side in zip(*self.pads or ()))
        return padded(x, range(1, x.rank - 1), before, after, fill)

    def with_height(self) -> Window:
        return Window([1, *self.kernel], [1, *self.strides], [1, *self.dilations], self.pads and [(0, 0), *self.pads])

    def stride_options(self) -> dict[str, Any]:
        return {f"stride_{axis}": stride for axis, stride in zip("whd", reversed(self.strides))}

    def dilation_options(self) -> dict[str, int]:
        return {f"dilation_{axis}_factor": step for axis, step in zip("whd", reversed(self.dilations))}


def _channels_last(x: Value, window: Window, compute: Callable[[Value, Window], Value]) -> Value:
    """A signal is taken for an image of one row."""
    last = x.transpose(0, *range(2, x.rank), 1)
    y = compute(last.unsqueeze(1), window.with_height()).squeeze(1) if x.rank == 3 else compute(last, window)
    return y.transpose(0, x.rank - 1, *range(1, x.rank - 1))


def _by_group(x: Value, w: Value, bias: Value, group: int, compute: Callable[[Value, Value, Value], Value]) -> Value:
    """`w` has the groups along its first axis."""
    if group == 1:
        return compute(x, w, bias)
    parts = (
        split(y, axis, as_value([(y.shape[axis] or 0) // group] * group)) for y, axis in ((x, -1), (w, 0), (bias, 0))
    )
    return concat(*map(compute, *parts), axis=-1)


def _require_spatial(x: Value) -> None:
    if x.rank > 5:
        raise UnsupportedError("is not supported on more than three spatial axes")


@exports("Conv", ignoring=WINDOW)
def conv(x: Value, w: Value, bias: Value | None, *, group: int, node: OnnxOp) -> Value:
    _require_spatial(x)
    weights, biases = w.unsqueeze(2) if w.rank == 3 else w, bias_or_zeros(bias, w.shape[0])

    def compute(x: Value, window: Window) -> Value:
        is_same = window.is_same(x.shape[1:-1])
        options: dict[str, Any] = window.stride_options() | window.dilation_options()
        x, options["padding"] = (x, "SAME") if is_same else (window.pad(x, 0), "VALID")
        if x.rank == 5:
            return _by_group(
                x, weights, biases, group, lambda y, v, b: emit("CONV_3D", y, v.transpose(2, 3, 4, 1, 0), b, **options)
            )
        if group > 1 and weights.shape[1] == 1:
            options["depth_multiplier"] = (weights.shape[0] or 0) // group
            return emit("DEPTHWISE_CONV_2D", x, weights.transpose(1, 2, 3, 0), biases, **options)
        return emit("CONV_2D", x, weights.transpose(0, 2, 3, 1), biases, **options)

    return _channels_last(x, Window.of(node, x.shape[2:], w.shape[2:]), compute)


def _dilated(w: Value, window: Window) -> Value:
    if max(window.dilations) == 1:
        return w
    if (array := w.array) is None:
        raise UnsupportedError("is only supported with dilations on constant weights")
    spread = np.zeros((*array.shape[:2], *window.reach), FLOAT32)
    spread[tuple(slice(None, None, step) for step in (1, 1, *window.dilations))] = array
    return Value.of(spread, w.name)


@exports("ConvTranspose", ignoring=WINDOW)
def conv_transpose(
    x: Value,
    w: Value,
    bias: Value | None,
    *,
    group: int,
    output_padding: Sequence[int] | None,
    output_shape: Sequence[int] | None,
    node: OnnxOp,
) -> Value:
    """Everything that the input reaches is computed, and the padding is then cut off."""
    _require_spatial(x)
    window, extra = Window.of(node, (1,) * (x.rank - 2), w.shape[2:]), list(output_padding or [0] * (x.rank - 2))
    if output_shape or node.attribute("auto_pad").startswith("SAME"):
        wanted = result_shape(node)[2:]
        if None in (*wanted, *x.shape[2:]):
            raise UnsupportedError("is only supported with an output shape or automatic padding on static sizes")
        sizes = zip(x.shape[2:], window.strides, window.reach, extra, wanted)
        excess = [((size or 0) - 1) * stride + reach + more - (out or 0) for size, stride, reach, more, out in sizes]
        before = [max(n // 2 if node.attribute("auto_pad") == "SAME_UPPER" else n - n // 2, 0) for n in excess]
        window = replace(window, pads=[(low, max(n - low, 0)) for low, n in zip(before, excess)])
        extra = [more + max(-n, 0) for more, n in zip(extra, excess)]
    weights, biases = _dilated(w, window), bias_or_zeros(bias, w.shape[1] and w.shape[1] * group)
    weights, extra = (weights.unsqueeze(2), [0, *extra]) if w.rank == 3 else (weights, extra)

    def compute(x: Value, window: Window) -> Value:
        given, steps, added = sizes_of(x, 1, -1), np.array(window.strides), np.array(window.reach) - window.strides
        whole = (
            given * joined(list(steps)) + joined(list(added)) if given.array is None else given.array * steps + added
        )
        options: dict[str, Any] = window.stride_options() | {"padding": "VALID"}

        def one(y: Value, v: Value, b: Value) -> Value:
            shape = joined(sizes_of(y, 0, 1), as_value(whole), sizes_of(v, 1, 2))
            b = bias_or_zeros(None, v.shape[1]) if any(beyond) else b
            if y.rank == 5:
                return emit("CONV_3D_TRANSPOSE", shape, v.transpose(2, 3, 4, 1, 0), y, b, dtype=FLOAT32, **options)
            return emit("TRANSPOSE_CONV", shape, v.transpose(1, 2, 3, 0), y, b, dtype=FLOAT32, **options)

        pads, axes = window.pads or (), range(1, x.rank - 1)
        beyond = [max(more - high, 0) for more, (_, high) in zip(extra, pads)]
        y = _by_group(x, weights, biases, group, one)
        y = padded(y, axes, as_value([0] * len(beyond)), as_value(beyond)) + biases if any(beyond) else y
        ends = [more - high if high > more else FAR for more, (_, high) in zip(extra, pads)]
        return sliced(y, axes, as_value([low for low, _ in pads]), as_value(ends)) if any(map(any, pads)) else y

    return _channels_last(x, window, compute)


def _pool_window(x: Value, node: OnnxOp) -> tuple[Window, Window]:
    """As it is given, and with the padding that rounding the result's sizes up adds."""
    window = Window.of(node, x.shape[2:], node.attribute("kernel_shape"))
    if not node.attribute("ceil_mode") or window.pads is None:
        return window, window
    if None in x.shape[2:]:
        raise UnsupportedError("is only supported with ceil_mode on static sizes")
    sizes = zip(x.shape[2:], result_shape(node)[2:], window.strides, window.reach, window.pads)
    pads = [(a, max(((n or 0) - 1) * stride + reach - a - (size or 0), 0)) for size, n, stride, reach, (a, _) in sizes]
    return window, replace(window, pads=pads)


def _pool(name: str, x: Value, window: Window, fill: float, may_skip_padding: bool = True) -> Value:
    """`x` is channels-last."""
    is_same = may_skip_padding and window.is_same(x.shape[1:-1])
    if x.rank == 4 and max(window.dilations) == 1 and (is_same or window.pads is not None):
        options: dict[str, Any] = window.stride_options() | dict(zip(("filter_height", "filter_width"), window.kernel))
        return emit(name, x if is_same else window.pad(x, fill), padding="SAME" if is_same else "VALID", **options)
    if window.pads is None:
        raise UnsupportedError("is only supported with this automatic padding on static sizes")
    # The taps along one axis after another are combined.
    x = window.pad(x, fill)
    for axis, (taps, stride, step) in enumerate(zip(window.kernel, window.strides, window.dilations), 1):
        shifted = (part(x, axis, tap * step, (tap + 1 - taps) * step or FAR, stride) for tap in range(taps))
        x = reduce(lambda a, b: a.apply("MAXIMUM" if name == "MAX_POOL_2D" else "ADD", b), shifted)
    return x if name == "MAX_POOL_2D" else x * (1 / np.prod(window.kernel))


@exports("MaxPool", ignoring=(*WINDOW, "ceil_mode", "storage_order"))
def max_pool(x: Value, *, node: OnnxOp) -> Value:
    window = _pool_window(x, node)[1]
    # Integers that were rounded from real numbers are pooled as those, which LiteRT has a kernel for.
    q = x.stored.quantization if isinstance(x.stored, Tensor) and not x.is_float else None
    real = x.with_quantization(q) if q else x.astype(FLOAT32)
    pooled = _channels_last(real, window, lambda y, each: _pool("MAX_POOL_2D", y, each, -np.inf))
    return pooled.rounded(q) if q else pooled


@exports("AveragePool", ignoring=(*WINDOW, "ceil_mode"))
def average_pool(x: Value, *, count_include_pad: int, node: OnnxOp) -> Value:
    given, window = _pool_window(x, node)
    is_native = x.rank <= 4 and max(window.dilations) == 1 and not count_include_pad and window.is_same(x.shape[2:])
    y = _channels_last(x, window, lambda z, each: _pool("AVERAGE_POOL_2D", z, each, 0, is_native))
    is_counted = count_include_pad and given == window
    if is_native or is_counted or not any(map(any, window.pads or ())):
        return y
    if None in x.shape[2:]:
        raise UnsupportedError("is only supported with this padding on static sizes")
    # The padding was counted, so each result is divided by the share of its window that should have been.
    share = np.ones(())
    for axis, (size, count) in enumerate(zip(x.shape[2:], y.shape[2:])):
        low, high = (given.pads or ())[axis]
        taps = np.arange(window.kernel[axis]) * window.dilations[axis]
        places = np.arange(count or 0)[:, None] * window.strides[axis] + taps - low
        first, end = (-low, (size or 0) + high) if count_include_pad else (0, size or 0)
        share = share[..., None] * ((places >= first) & (places < end)).mean(1)
    return y if (share == 1).all() else y * Value.of((1 / share).astype(FLOAT32))
