"""The options, types and sizes of TFLite's operators against LiteRT, in both directions."""

import itertools

import numpy as np
import picking
import pytest
from tflite_sweeps import CHANNEL_AXES, WEIGHTS, casts, hybrid, numbered, resize, strided_slice, together

from glow import GlowError
from glow.exporting import export_tflite
from glow.frontends.tflite.model import nearest_sources
from litert import OPTIMIZED, REFERENCE, XNNPACK, AsOnnx, LiteRT, assert_agree, run, tensor
from oracle import build

PAIRS = list(itertools.product(range(1, 161), repeat=2))
FLAGS = list(itertools.product((False, True), repeat=2))
LEVELS = pytest.mark.parametrize("level", [0, 2])
TYPES = ("float16", "float32", "float64", "bool", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64")


def assert_same(data, feeds, level):
    executable, peer = build(data, threads=1, opt_level=level), LiteRT(data)
    for arrays in feeds:
        assert not picking.differing(run(executable, arrays), peer.run(arrays)), arrays


def symbolic_resizes(flags, **options):
    x, size = tensor("float32", 1, None, None, 1), tensor("int32", 2)
    return together(resize(x, size, *pair, **options) for pair in flags)


@LEVELS
def test_nearest_of_symbolic_sizes(level):
    feeds = ([numbered(1, 2, old, 1), np.int32([3, new])] for old, new in PAIRS)
    assert_same(symbolic_resizes(FLAGS), feeds, level)


def test_tables_of_static_sizes():
    peer = LiteRT(symbolic_resizes(FLAGS))
    for old, new in PAIRS:
        expected = [y.ravel() for y in peer.run([numbered(1, 1, old, 1), np.int32([1, new])])]
        assert not picking.differing([nearest_sources(old, new, *pair) for pair in FLAGS], expected), (old, new)


@LEVELS
@pytest.mark.parametrize("flags", FLAGS)
def test_nearest_of_static_sizes(flags, level):
    sizes = [*np.random.default_rng(level).integers(1, 161, (30, 4)).tolist(), [1, 3, 41, 9], [4, 2, 8, 82]]
    data = together(resize(tensor("float32", 1, h, w, 2), size, *flags) for h, w, *size in sizes)
    assert_same(data, [[numbered(1, h, w, 2) for h, w, *_ in sizes]], level)


def test_bilinear():
    data = symbolic_resizes(FLAGS[:3], name="RESIZE_BILINEAR")
    executable, peer = build(data, threads=1), LiteRT(data)
    for old, new in PAIRS:
        arrays = [numbered(1, 2, old, 1), np.int32([3, new])]
        assert_agree(run(executable, arrays), peer.run(arrays))


@pytest.mark.parametrize("kernels", [REFERENCE, XNNPACK])
def test_export_of_symbolic_nearest(kernels):
    modes = [mode for mode in picking.MODES if mode[0] != "half_pixel_symmetric"]
    proto = picking.symbolic_resizes(picking.by_sizes, modes)
    exported, peer = LiteRT(export_tflite(proto), kernels), picking.session(proto)
    for old, new in PAIRS:
        feed = {"x": picking.row(old), "target": picking.by_sizes(old, new)}
        assert not picking.differing(exported.run(list(feed.values())), peer.run(None, feed)), (old, new)


@pytest.mark.parametrize("target", [picking.by_sizes, picking.by_scales])
@pytest.mark.parametrize("mode", picking.MODES)
def test_export_of_static_nearest(mode, target):
    """The pairs are dealt out among the modes."""
    pairs = PAIRS[picking.MODES.index(mode) :: 101]
    proto, feed = picking.static_resizes(target, pairs, [mode])
    actual = LiteRT(export_tflite(proto), XNNPACK).run(list(feed.values()))
    assert not [pairs[n] for n in picking.differing(actual, picking.session(proto).run(None, feed))]


def test_export_of_ranges():
    proto = picking.model_of_nodes("float start, float limit, float step", ["Range(start, limit, step)"])
    exported, peer = LiteRT(export_tflite(proto), XNNPACK), picking.session(proto)
    for start, step, count in itertools.product((0, 0.1, -0.7, 5), (0.1, 0.3, -0.1, 1 / 3, 2), range(-2, 161)):
        arrays = [np.array(number, np.float32) for number in (start, start + count * step, step)]
        assert_agree(exported.run(arrays), peer.run(None, dict(zip(("start", "limit", "step"), arrays))), 1e-4)


@LEVELS
@pytest.mark.parametrize("source", TYPES)
def test_cast(source, level):
    data, arrays = casts(source, TYPES)
    assert_agree(run(build(data, opt_level=level), arrays), LiteRT(data).run(arrays), tolerance=0)


def scale_axes(name, type):
    """LiteRT misreads one scale for a whole depthwise filter, and the scales of a UINT8 filter's channels."""
    if name == "DEPTHWISE_CONV_2D":
        return [CHANNEL_AXES[name]]
    return [None, CHANNEL_AXES[name]] if name in CHANNEL_AXES and (name, type) != ("CONV_2D", "UINT8") else [None]


@pytest.mark.parametrize("name", WEIGHTS)
@pytest.mark.parametrize(("type", "zero"), [("INT8", 0), ("INT8", 9), ("UINT8", 0), ("UINT8", 128), ("INT4", 0)])
def test_float_data_with_integer_weights(name, type, zero):
    """LiteRT rounds the data to 8 bits too, so the results are only near each other."""
    for axis in scale_axes(name, type):
        data, arrays = hybrid(name, type, zero, axis)
        try:
            expected = LiteRT(data, OPTIMIZED).run(arrays)
        except RuntimeError:
            if type != "INT4":
                with pytest.raises(GlowError, match="not supported on float data"):
                    build(data)
                continue
            # It has few kernels for these, but the same integers in bytes say what they mean.
            expected = LiteRT(hybrid(name, "INT8", zero, axis, top=7)[0], OPTIMIZED).run(arrays)
        for level in (0, 2):
            assert_agree(run(build(data, opt_level=level), arrays), expected, tolerance=0.05)


@LEVELS
@pytest.mark.parametrize("stride", [1, 2, -1, -3])
def test_bounds_of_a_strided_slice(stride, level):
    x, begin, end = tensor("float32", None), tensor("int32", 1), tensor("int32", 1)
    operators = [strided_slice(x, begin, end, [stride], begin_mask=a, end_mask=b) for a, b in FLAGS]
    peers = [LiteRT(together([operator])) for operator in operators]
    bounds = [*range(-8, 9), -(2**31), 2**31 - 1]
    cases = itertools.product((1, 2, 5), bounds, bounds)
    executable = build(together(operators), threads=1, opt_level=level)
    for size, first, last in cases:
        line = numbered(size)
        expected = [line[None if a else first : None if b else last : stride] for a, b in FLAGS]
        arrays = [line, np.int32([first]), np.int32([last])]
        assert_agree(run(executable, arrays), expected, tolerance=0)
        for peer, wanted in zip(peers, expected):
            # Its Python binding cannot return an empty result whose size came at run time.
            if wanted.size:
                assert_agree(peer.run(arrays), [wanted], tolerance=0)


@LEVELS
@pytest.mark.parametrize("stride", [1, 2, -1, -3])
@pytest.mark.parametrize("begin_mask", [0, 1])
def test_offsets_of_a_strided_slice(begin_mask, stride, level):
    """LiteRT leaves its result unwritten where an offset reaches past the last element or before the first."""
    x, begin, end = tensor("float32", 7), tensor("int32", 1), tensor("int32", 1)
    strides = tensor("int32", 1)
    options = {"offset": True, "begin_mask": begin_mask}
    executable = build(together([strided_slice(x, begin, end, [stride], **options)]), opt_level=level)
    peer = LiteRT(together([strided_slice(x, begin, end, strides, **options)]))
    for first, count in itertools.product(range(-9, 10), range(1, 8)):
        start, _, _ = slice(None if begin_mask else first, None, stride).indices(7)
        offset = count if stride > 0 else -count
        if 0 <= start + offset <= 7:
            arrays = [numbered(7), np.int32([first]), np.int32([offset])]
            assert_agree(run(executable, arrays), peer.run([*arrays, np.int32([stride])]), tolerance=0)


def random_slice(rng, x):
    """Each subscript is a range, an index, a new axis or the ellipsis."""
    kinds = [*rng.choice(["range", "range", "shrink_axis"], rng.integers(1, 4)), *["new_axis"] * rng.integers(3)]
    # LiteRT goes wrong on an ellipsis that stands for no axis.
    if len(kinds) - kinds.count("new_axis") < 3 and rng.integers(2):
        kinds.append("ellipsis")
    kinds = rng.permutation(kinds).tolist()
    masks = {f"{kind}_mask": sum(1 << n for n, k in enumerate(kinds) if k == kind) for kind in {*kinds} - {"range"}}
    masks |= {name: int(rng.integers(2 ** len(kinds))) for name in ("begin_mask", "end_mask")}
    begin = [int(rng.integers(-3, 3) if kind == "shrink_axis" else rng.integers(-7, 7)) for kind in kinds]
    strides = [int(rng.choice([1, 1, 2, -1, -2])) if kind == "range" else 1 for kind in kinds]
    return strided_slice(x, begin, rng.integers(-7, 7, len(kinds)).tolist(), strides, **masks)


@pytest.mark.parametrize("seed", range(8))
def test_masks_of_a_strided_slice(seed):
    rng, arrays = np.random.default_rng(seed), [numbered(3, 4, 5)]
    x = tensor("float32", *((3, 4, 5) if seed % 4 < 2 else [None] * 3))
    data = together(random_slice(rng, x) for _ in range(50))
    expected = LiteRT(data).run(arrays)
    assert_agree(run(build(data, opt_level=seed % 2 * 2), arrays), expected, tolerance=0)
    assert_agree(AsOnnx(data).run(arrays), expected, tolerance=0)
    assert_agree(LiteRT(export_tflite(data)).run(arrays), expected, tolerance=0)
