"""Models that resize a row of its own subscripts, so that the result tells which elements were picked."""

import itertools

import numpy as np

from oracle import model, onnxruntime

TRANSFORMS = ("half_pixel", "half_pixel_symmetric", "pytorch_half_pixel", "align_corners", "asymmetric")
ROUNDINGS = ("round_prefer_floor", "round_prefer_ceil", "floor", "ceil")
MODES = list(itertools.product(TRANSFORMS, ROUNDINGS))


def row(length):
    return np.arange(length, dtype=np.float32).reshape(1, 1, 1, length)


def by_sizes(old, new):
    return np.int64([1, 1, 1, new])


def by_scales(old, new):
    return np.float32([1, 1, 1, new / old])


def nearest(transform, rounding, x, target, is_by_sizes):
    options = f'coordinate_transformation_mode = "{transform}", nearest_mode = "{rounding}"'
    operands = f"{x}, roi, none, {target}" if is_by_sizes else f"{x}, roi, {target}"
    return f"Resize <{options}, extrapolation_value = -1.0> ({operands})"


def model_of_nodes(inputs, nodes, opset=19, **constants):
    """Each node gives an output."""
    outputs = ", ".join(f"float[] y{n}" for n in range(len(nodes)))
    body = "\n".join(f"y{n} = {node}" for n, node in enumerate(nodes))
    roi = np.float32([0, 0, 0, 0.1, 1, 1, 1, 1.1])
    return model(f"({inputs}) => ({outputs}) {{ {body} }}", opset, roi=roi, none=np.float32([]), **constants)


def symbolic_resizes(target, modes=MODES, opset=19):
    """It takes `x`, and `target` for its sizes or scales."""
    nodes = [nearest(*mode, "x", "target", target is by_sizes) for mode in modes]
    return model_of_nodes(f"float[1,1,1,N] x, {'int64' if target is by_sizes else 'float'}[4] target", nodes, opset)


def static_resizes(target, pairs, modes=MODES):
    """A model with a node for each pair of sizes and each mode, and its inputs."""
    feed = {f"x{old}": row(old) for old, _ in pairs}
    constants = {f"t{old}_{new}": target(old, new) for old, new in pairs}
    nodes = [nearest(*mode, f"x{old}", f"t{old}_{new}", target is by_sizes) for old, new in pairs for mode in modes]
    inputs = ", ".join(f"float[1,1,1,{x.size}] {name}" for name, x in feed.items())
    return model_of_nodes(inputs, nodes, **constants), feed


def edge_grid(size):
    """An image, and a grid with every centre and edge of a pixel, beyond the image too, and the floats next to them."""
    halves = np.arange(-4 * size, 4 * size)
    places = np.float32([*halves / size, *halves / max(size - 1, 1)])
    places = np.concatenate([places, np.nextafter(places, 9), np.nextafter(places, -9)])
    grid = np.stack([places, np.zeros_like(places)], -1)[None, None]
    return {"x": np.repeat(row(size) + 1, 3, axis=2), "grid": grid}


def regions(count, scale):
    """Their corners fall on or next to whole pixels and halves, some outside the image."""
    rng = np.random.default_rng(0)
    starts = rng.integers(-8, 40, (count, 2))
    corners = np.float32(np.concatenate([starts, starts + rng.integers(0, 44, (count, 2))], 1) / 2 / scale)
    return np.where(rng.random(corners.shape) < 0.2, np.nextafter(corners, -99), corners)


def session(proto):
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(proto.SerializeToString(), options)


def differing(actual, expected):
    """The positions of the outputs that are not the same."""
    return [n for n, pair in enumerate(zip(actual, expected, strict=True)) if not np.array_equal(*pair)]
