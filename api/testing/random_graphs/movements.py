"""Steps that add operators to a random graph which only move elements."""

import numpy as np

from glow.support.arrays import Array
from glow.testing.random_graphs.graph import NUMBERS, Graph, is_static, require
from glow.testing.random_graphs.value import Shape, Value

RANKED = range(1, 6)
FAR = 2**63 - 1


def _is_filled(x: Value) -> bool:
    return all(map(x.least, range(x.rank)))


def transpose(g: Graph) -> None:
    x = g.pick(ranks=range(2, 6))
    g.add("Transpose", x, perm=g.random.sample(range(x.rank), x.rank))


def merge_axes(g: Graph) -> None:
    x = g.pick(ranks=range(2, 6))
    axis = g.random.randint(0, x.rank - 2)
    rest = x.shape[axis + 2 :]
    require(_is_filled(x))
    if is_static(*rest):
        g.add("Reshape", x, g.constant([*[0] * axis, -1, *rest]))
    else:
        g.add("Flatten", x, axis=axis + 1)


def split_axis(g: Graph) -> None:
    """The other sizes come from the tensor's own shape, as exporters write it."""
    x = g.pick(ranks=range(1, 5))
    axis = g.choose(*(axis for axis, size in enumerate(x.shape) if is_static(size) and size))
    size = x.shape[axis]
    factor = g.choose(*(factor for factor in (2, 4, 3, 1) if size % factor == 0))
    parts = g.choose([factor, size // factor], [size // factor, factor])
    if is_static(*x.shape):
        shape = g.constant([*x.shape[:axis], *parts, *x.shape[axis + 1 :]])
    else:
        before, after = g.add("Shape", x, end=axis, hidden=True), g.add("Shape", x, start=axis + 1, hidden=True)
        shape = g.add("Concat", before, g.constant(parts), after, axis=0, hidden=True)
    g.add("Reshape", x, shape, allowzero=1)


def reshape(g: Graph) -> None:
    """To a shape whose axes do not line up with the old ones."""
    x = g.pick(ranks=range(2, 6))
    require(_is_filled(x))
    if is_static(*x.shape):
        g.add("Reshape", x, g.constant(g.random.sample(x.shape, x.rank)))
    else:
        order = g.constant(g.random.sample(range(x.rank), x.rank))
        g.add("Reshape", x, g.add("Gather", g.add("Shape", x, hidden=True), order, hidden=True))


def unit_axis(g: Graph) -> None:
    x = g.pick(ranks=range(5))
    if 1 in x.shape and g.chance(2):
        g.add("Squeeze", x, g.constant([x.shape.index(1)]))
    else:
        g.add("Unsqueeze", x, g.constant([g.random.randint(-x.rank - 1, x.rank)]))


def expand(g: Graph) -> None:
    x = g.pick(ranks=range(5))
    if g.chance(3) and x.rank:
        g.add("Tile", x, g.constant([g.choose(1, 1, 2, 3) for _ in x.shape]))
    else:
        require(_is_filled(x))
        shape = [g.choose(1, 3, 16) if size == 1 else 1 for size in x.shape]
        g.add("Expand", x, g.constant([g.choose(2, 1), *shape] if g.chance(2) or not shape else shape))


def slice_(g: Graph) -> None:
    x = g.pick(ranks=RANKED)
    axes = g.some(range(x.rank))
    options = [(1, FAR, 1), (0, -1, 1), (0, FAR, 2), (1, -1, 1), (-3, FAR, 1), (0, 2, 1), (1, 9, 3)]
    options += [(-1, -FAR, -1), (-1, 0, -2)] * _is_filled(x)
    bounds = [g.choose(*options) if x.least(axis) > 2 or g.chance(6) else (0, 4, 1) for axis in axes]
    starts, ends, steps = map(g.constant, zip(*bounds))
    g.add("Slice", x, starts, ends, g.constant(axes), steps)


def split(g: Graph) -> None:
    x = g.pick(ranks=RANKED)
    axis = g.axis(x)
    require(x.least(axis) > 1)
    if is_static(size := x.shape[axis]):
        first = g.random.randint(1, size - 1)
        g.add("Split", x, g.constant([first, size - first]), axis=axis, results=2)
    else:
        g.add("Split", x, axis=axis, num_outputs=2, results=2)


def concat(g: Graph) -> None:
    x = g.pick(ranks=RANKED)
    axis = g.axis(x) % x.rank

    def others(shape: Shape) -> Shape:
        return shape[:axis] + shape[axis + 1 :]

    parts = [y for y in g.values if (y.dtype, y.rank, others(y.shape)) == (x.dtype, x.rank, others(x.shape))]
    if len(parts) == 1 or g.chance(4):
        parts.append(g.weights([*x.shape[:axis], g.size(2, 1, 5, 16), *x.shape[axis + 1 :]], x.dtype))
    chosen = [x, *(g.choose(*parts[::-1]) for _ in range(g.choose(1, 1, 2)))]
    g.add("Concat", *g.random.sample(chosen, len(chosen)), axis=axis)


def pad(g: Graph) -> None:
    x = g.pick(NUMBERS, RANKED)
    require(_is_filled(x))
    mode, axes = g.choose("constant", "constant", "edge", "reflect"), g.some(range(x.rank))
    amounts = [g.choose(1, 0, 2, *[-1] * (mode == "constant")) if x.least(axis) > 2 else 0 for axis in axes * 2]
    fill = g.constant(g.choose(0, 3), x.dtype) if g.chance(2) else None
    g.add("Pad", x, g.constant(amounts), fill, g.constant(axes), mode=mode)


def _indices(g: Graph, shape: Shape, size: int) -> Value:
    def make(sizes: Shape, dtype: str) -> Array:
        return np.asarray(g.data.integers(-size, size, sizes), dtype)

    require(size)
    dtype = g.choose("int64", "int32")
    return g.constant(make(shape, dtype), dtype) if is_static(*shape) and g.chance(2) else g.input(shape, dtype, make)


def gather(g: Graph) -> None:
    x = g.pick(ranks=range(1, 5))
    axis = g.axis(x)
    if g.chance(3):
        shape = list(x.shape)
        shape[axis] = g.choose(2, 1, 9)
        g.add("GatherElements", x, _indices(g, shape, x.least(axis)), axis=axis)
    else:
        g.add("Gather", x, _indices(g, [g.size(3, 1, 8) for _ in range(g.choose(1, 0, 2))], x.least(axis)), axis=axis)


def scatter(g: Graph) -> None:
    """Its operand often has other users, which an update in place must not disturb."""
    x = g.pick(ranks=RANKED)
    require(_is_filled(x))
    rows = g.data.permutation(x.least(0))[: g.choose(1, 2, 5)]
    g.add("ScatterND", x, g.constant(rows[:, None]), g.weights([len(rows), *x.shape[1:]], x.dtype))


def triangle(g: Graph) -> None:
    g.add("Trilu", g.pick(ranks=range(2, 6)), g.constant(g.choose(0, 1, -2)), upper=g.choose(0, 1))


def rescale(g: Graph) -> None:
    x = g.pick(("float32",), [4])
    require(is_static(x.shape[1]) and _is_filled(x))
    if x.shape[1] % 4 == 0 and g.chance(2):
        g.add("DepthToSpace", x, blocksize=2, mode=g.choose("DCR", "CRD"))
    else:
        mode = g.choose("nearest", "linear")
        g.add("Resize", x, None, g.constant([1, 1, 2, 2], "float32"), mode=mode)


STEPS = (
    *[transpose, slice_, concat] * 2,
    *(merge_axes, split_axis, reshape, unit_axis, expand, split, pad, gather, scatter, triangle, rescale),
)
