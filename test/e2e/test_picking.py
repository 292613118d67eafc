"""Operators that pick elements or sizes by a formula on floats, at the ties. test/acceptance has the sweeps."""

import numpy as np
import pytest
from picking import by_scales, by_sizes, edge_grid, model_of_nodes, regions, row, static_resizes, symbolic_resizes

from oracle import check, normal

TIES = [(14, 9), (20, 6), (2, 41), (26, 11), (7, 7)]
MODES = [("half_pixel", "round_prefer_floor"), ("half_pixel", "round_prefer_ceil"), ("half_pixel_symmetric", "floor")]


@pytest.mark.parametrize("target", [by_sizes, by_scales])
def test_nearest_of_symbolic_sizes(target):
    feeds = [{"x": row(old), "target": target(old, new)} for old, new in TIES]
    check(symbolic_resizes(target, MODES), *feeds, tolerance=0, levels=[2])


def test_nearest_of_static_sizes():
    check(*static_resizes(by_sizes, TIES[:2], MODES[:2]), tolerance=0)


@pytest.mark.parametrize("mode", ["nearest", "linear"])
def test_scales_that_change_no_size(mode):
    proto = model_of_nodes("float[1,1,1,N] x", [f'Resize <mode = "{mode}"> (x, , s)'], s=np.float32([1, 1, 1, 1.19]))
    check(proto, {"x": row(5)}, {"x": row(6)}, levels=[2])


def test_old_resize_with_one_axis_that_keeps_its_size():
    proto = model_of_nodes("float[1,1,3,5] x, float[4] s", ["Resize(x, s)"], opset=10)
    feeds = [{"x": normal(1, 1, 3, 5), "s": np.float32([1, 1, other, 1.19])} for other in (0.7, 1)]
    check(proto, *feeds, tolerance=0, levels=[2])


def test_grid_sample_on_the_edges_of_pixels():
    node = 'GridSample <mode = "nearest", padding_mode = "reflection"> (x, grid)'
    proto = model_of_nodes("float[1,1,3,N] x, float[1,1,M,2] grid", [node], 20)
    check(proto, *map(edge_grid, range(2, 30)), tolerance=0, levels=[2])


def test_max_roi_pool_just_below_a_half():
    proto = model_of_nodes("float[1,1,1,4] x, float[1,5] rois", ["MaxRoiPool <pooled_shape = [1, 1]> (x, rois)"])
    rois = np.float32([[0, 0, 0, np.nextafter(np.float32(0.5), 0), 0]])
    check(proto, {"x": row(4) + 1, "rois": rois}, tolerance=0, levels=[2])


def test_roi_align_counts_its_samples_from_rounded_corners():
    node = "RoiAlign <output_height = 3, output_width = 7, spatial_scale = 0.1> (x, rois, images)"
    proto = model_of_nodes("float[1,1,24,24] x, float[R,4] rois, int64[R] images", [node])
    feed = {"x": normal(1, 1, 24, 24), "rois": regions(1000, 0.1), "images": np.zeros(1000, np.int64)}
    check(proto, feed, tolerance=1e-4, levels=[2])


@pytest.mark.parametrize("is_constant", [False, True])
def test_length_of_a_range(is_constant):
    numbers = {name: np.array(x, np.float32) for name, x in (("start", 0.1), ("limit", 0.6), ("step", 0.5))}
    inputs, constants = ("", numbers) if is_constant else ("float start, float limit, float step", {})
    check(model_of_nodes(inputs, ["Range(start, limit, step)"], **constants), {} if is_constant else numbers)
