"""Every operator that picks elements or sizes by a formula on floats picks those that ONNX Runtime picks."""

import itertools
from collections import Counter

import numpy as np
import pytest
from picking import (
    MODES,
    ROUNDINGS,
    by_scales,
    by_sizes,
    differing,
    edge_grid,
    model_of_nodes,
    regions,
    row,
    session,
    static_resizes,
    symbolic_resizes,
)

from oracle import assert_close, build, normal

PAIRS = list(itertools.product(range(1, 161), repeat=2))
LEVELS = pytest.mark.parametrize("level", [0, 2])
TARGETS = pytest.mark.parametrize("target", [by_sizes, by_scales])


def assert_same(proto, feeds, level):
    """A failure counts the wrong runs of each output."""
    executable, peer = build(proto, threads=1, opt_level=level), session(proto)
    wrong, examples = Counter(), {}
    for feed in feeds:
        for output in differing(executable.run(feed), peer.run(None, feed)):
            wrong[output] += 1
            examples.setdefault(output, {name: x.tolist() if x.size < 9 else x.shape for name, x in feed.items()})
    assert not wrong, f"{dict(wrong)}, such as {examples}"


def resize_feeds(target, pairs=PAIRS):
    return ({"x": row(old), "target": target(old, new)} for old, new in pairs)


@LEVELS
@TARGETS
def test_resize_of_symbolic_sizes(target, level):
    assert_same(symbolic_resizes(target), resize_feeds(target), level)


@LEVELS
@TARGETS
@pytest.mark.parametrize("transform", ["tf_half_pixel_for_nn", "tf_crop_and_resize"])
def test_resize_as_tensorflow_does(transform, target, level):
    """Against the standard, ONNX Runtime does not crop an axis that keeps its size. Those pairs are left out."""
    proto = symbolic_resizes(target, [(transform, rounding) for rounding in ROUNDINGS], opset=11)
    pairs = [(old, new) for old, new in PAIRS if transform != "tf_crop_and_resize" or new not in (old, old + 1)]
    assert_same(proto, resize_feeds(target, pairs), level)


@LEVELS
@TARGETS
def test_resize_of_static_sizes(target, level):
    """Each pair is a kernel of its own, so these are a sample. An even size and an odd one give a tie."""
    rng = np.random.default_rng(level)
    for mode in MODES:
        pairs = [(2 * old, 2 * new - 1) for old, new in rng.integers(1, 81, (12, 2)).tolist()]
        pairs += [(7, 7), (3, 9), (1, 41), (3, 10), (10, 11), (25, 26), (20, 6), (12, 1)]
        proto, feed = static_resizes(target, pairs, [mode])
        assert_same(proto, [feed], level)


@LEVELS
def test_constant_scales_of_symbolic_sizes(level):
    scales = {f"s{n}": np.float32([1, 1, 1, s]) for n, s in enumerate([0.1, 1 / 3, 0.5, 0.7, 1.01, 1.3, 3, 10 / 3, 41])}
    proto = model_of_nodes("float[1,1,1,N] x", [f"Resize(x, , {name})" for name in scales], **scales)
    assert_same(proto, ({"x": row(old)} for old in range(1, 2000)), level)


@LEVELS
@pytest.mark.parametrize(("operator", "opset"), [("Upsample", 9), ("Resize", 10)])
def test_old_resize(operator, opset, level):
    """The other axis keeps its size, grows, or in a Resize shrinks."""
    proto = model_of_nodes("float[1,1,3,N] x, float[4] target", [f"{operator}(x, target)"], opset)
    is_resize = operator == "Resize"
    feeds = (
        {"x": row(3 * old).reshape(1, 1, 3, old), "target": np.float32([1, 1, other, new / old])}
        for other in ((1, 1.5, 0.7) if is_resize else (1, 1.5))
        for old, new in PAIRS
        if is_resize or new >= old
    )
    assert_same(proto, feeds, level)


@LEVELS
def test_resize_that_keeps_the_aspect_ratio(level):
    policies = ("not_larger", "not_smaller")
    nodes = [f'Resize <axes = [2, 3], keep_aspect_ratio_policy = "{policy}"> (x, , , target)' for policy in policies]
    sizes = np.random.default_rng(0).integers(1, 41, (20000, 4))
    feeds = ({"x": row(h * w).reshape(1, 1, h, w), "target": np.int64(target)} for h, w, *target in sizes)
    assert_same(model_of_nodes("float[1,1,H,W] x, int64[2] target", nodes), feeds, level)


@LEVELS
@pytest.mark.parametrize("mode", ["linear", "cubic"])
def test_sizes_of_interpolated_images(mode, level):
    proto = model_of_nodes("float[1,1,1,N] x, float[4] target", [f'Resize <mode = "{mode}"> (x, , target)'])
    executable, peer = build(proto, threads=1, opt_level=level), session(proto)
    for feed in resize_feeds(by_scales, PAIRS[::3]):
        assert_close(executable.run(feed), peer.run(None, feed), 1e-4)


@LEVELS
def test_grid_sample(level):
    modes = itertools.product((0, 1), ("zeros", "border", "reflection"))
    nodes = [f'GridSample <mode = "nearest", align_corners = {a}, padding_mode = "{p}"> (x, grid)' for a, p in modes]
    proto = model_of_nodes("float[1,1,3,N] x, float[1,1,M,2] grid", nodes, opset=20)
    assert_same(proto, map(edge_grid, range(2, 161)), level)


@LEVELS
@pytest.mark.parametrize("scale", [1.0, 0.1, 0.3, 0.0625])
def test_max_roi_pool(scale, level):
    nodes = [f"MaxRoiPool <pooled_shape = [{n}, 7], spatial_scale = {scale}> (x, rois)" for n in (1, 3, 6)]
    feed = {"x": normal(1, 1, 24, 24), "rois": np.pad(regions(5000, scale), [(0, 0), (1, 0)])}
    assert_same(model_of_nodes("float[1,1,24,24] x, float[R,5] rois", nodes), [feed], level)


@LEVELS
@pytest.mark.parametrize("scale", [1.0, 0.1, 0.3])
def test_roi_align(scale, level):
    """The number of samples, and whether one lies outside the image, are steps."""
    nodes = [
        f'RoiAlign <coordinate_transformation_mode = "{transform}", sampling_ratio = {ratio}, output_height = 3,'
        f" output_width = 7, spatial_scale = {scale}> (x, rois, images)"
        for transform, ratio in itertools.product(("half_pixel", "output_half_pixel"), (0, 2))
    ]
    proto = model_of_nodes("float[1,1,24,24] x, float[R,4] rois, int64[R] images", nodes)
    feed = {"x": normal(1, 1, 24, 24), "rois": regions(5000, scale), "images": np.zeros(5000, np.int64)}
    assert_close(build(proto, opt_level=level).run(feed), session(proto).run(None, feed), 1e-4)


@LEVELS
def test_center_crop_pad(level):
    proto = model_of_nodes("float[1,1,1,N] x, int64[4] target", ["CenterCropPad(x, target)"])
    assert_same(proto, resize_feeds(by_sizes, [pair for pair in PAIRS if max(pair) <= 40]), level)


@LEVELS
def test_length_of_a_range(level):
    proto = model_of_nodes("float start, float limit, float step", ["Range(start, limit, step)"])
    executable, peer = build(proto, threads=1, opt_level=level), session(proto)
    for start, step, count in itertools.product((0, 0.1, -0.7, 5), (0.1, 0.3, -0.1, 1 / 3, 0.01), range(161)):
        numbers = {"start": start, "limit": start + count * step, "step": step}
        feed = {name: np.array(number, np.float32) for name, number in numbers.items()}
        assert_close(executable.run(feed), peer.run(None, feed), 1e-4)
