"""A small model for each TFLite operator that has no subgraph, in several forms.

An input is an array, which is fed; a constant; or a pair of an array and the tensor that it is fed to. The shapes of
the outputs are left out, as LiteRT and Glow both work them out.
"""

import itertools
from dataclasses import dataclass, replace

import numpy as np
from flatbuffers import flexbuffers

from glow.frontends.tflite.model import Operator, Tensor
from glow.support.dtypes import dtype_named
from litert import OPTIMIZED, REFERENCE, LiteRT, assert_agree, model_of, random_array, tensor
from litert import constant as c

_seeds = itertools.count()


@dataclass(frozen=True)
class Case:
    operator: Operator
    feeds: dict
    tolerance: float
    steps: int
    kernels: str

    @property
    def model(self):
        return model_of(self.operator)

    def check(self, run):
        """`run` takes a list of arrays. It is called twice, so that any state shows."""
        peer, arrays = LiteRT(self.model, self.kernels), list(self.feeds.values())
        for _ in range(2):
            assert_agree(run(arrays), peer.run(arrays), self.tolerance, self.steps)


CASES = {}
"""By a name that starts with the operator's."""


def case(
    label, *inputs, out="float32", tolerance=1e-5, steps=0, kernels=REFERENCE, custom=None, intermediates=(), **options
):
    pairs = [(x, tensor(x.dtype, *x.shape)) if isinstance(x, np.ndarray) else x for x in inputs]
    tensors = [x[1] if isinstance(x, tuple) else x for x in pairs]
    outputs = [x if isinstance(x, Tensor) else tensor(x) for x in (out if isinstance(out, list) else [out])]
    raw = custom and np.frombuffer(flexbuffers.Dumps(custom), np.uint8)
    version = 2 if label.startswith("BROADCAST_TO") else 1
    operator = Operator(label.split()[0], tensors, outputs, options, raw, intermediates, version)
    assert label not in CASES
    CASES[label] = Case(operator, {x[1]: x[0] for x in pairs if isinstance(x, tuple)}, tolerance, steps, kernels)


def f(*shape):
    return random_array(shape, "float32", next(_seeds))


def positive(*shape):
    return np.asarray(np.abs(f(*shape)) + np.float32(0.1))


def w(*shape):
    return c(f(*shape) / 2)


def ints(*shape, low=-9, high=9, dtype="int32"):
    return np.asarray(np.random.default_rng(next(_seeds)).integers(low, high, shape), dtype)


def flags(*shape):
    return np.asarray(f(*shape) > 0)


def i32(values):
    return np.array(values, np.int32)


def q(*shape, dtype="int8", scale=0.05, zero=3):
    """A quantized input."""
    return random_array(shape, dtype, next(_seeds)), tensor(dtype, *shape, scale=scale, zero=zero)


def qw(*shape, axis=None, dtype="int8", zero=0):
    scale = 0.004 if axis is None else positive(shape[axis]) * 0.004
    return c(ints(*shape, low=zero - 100, high=zero + 100, dtype=dtype), scale=scale, zero=zero, axis=axis)


def layer(x, weights, channels, dtype="int32"):
    """With a bias of the right scale."""
    q = weights.quantization
    scale, axis = x[1].quantization.scale * q.scale, None if q.axis is None else 0
    return x, weights, c(ints(channels, low=-999, high=999, dtype=dtype), scale=scale, axis=axis)


def q8(scale=0.05, zero=3, dtype="int8"):
    return tensor(dtype, scale=scale, zero=zero)


def variable(*shape, dtype="float32", **quantization):
    return tensor(dtype, *shape, is_variable=True, **quantization)


def elementwise_cases():
    for name in ("ABS", "CEIL", "COS", "ELU", "EXP", "FLOOR", "GELU", "HARD_SWISH", "LOGISTIC", "NEG"):
        case(name, f(3, 5) * 3)
    for name in ("RELU", "RELU6", "RELU_0_TO_1", "RELU_N1_TO_1"):
        case(name, f(3, 5) * 3)
    for name in ["SIGN", "SIN", "SQUARE", "TANH", "ZEROS_LIKE"]:
        case(name, f(3, 5) * 3)
    for name in ("LOG", "SQRT", "RSQRT"):
        case(name, positive(3, 5))
    for name in ["ADD", "SUB", "MUL", "DIV", "MAXIMUM", "MINIMUM", "SQUARED_DIFFERENCE", "FLOOR_DIV", "FLOOR_MOD"]:
        case(name, f(2, 1, 4), f(3, 1))
        case(f"{name} int32", ints(2, 4), ints(4, low=1) * i32([1, -1, 1, -1]), out="int32")
    for name in ["EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL"]:
        case(name, ints(3, 4, low=0, high=3), ints(4, low=0, high=3), out="bool")
    case("ROUND", np.arange(-3, 3, 0.25, np.float32))
    case("GELU tanh", f(9), approximate=True)
    case("LEAKY_RELU", f(9), alpha=0.3)
    case("PRELU", f(1, 2, 3, 4), w(1, 1, 4))
    case("POW", positive(2, 3), f(3))
    case("ATAN2", *(x.ravel() for x in np.meshgrid(*[np.array([-2, -0.0, 0, 1], np.float32)] * 2)))
    case("ADD_N", f(2, 3), f(2, 3), f(2, 3))
    for activation in ("RELU", "RELU6", "RELU_N1_TO_1"):
        case(f"ADD {activation}", f(20) * 5, f(20), fused_activation_function=activation)
    case("LOGICAL_AND", flags(3, 4), flags(4), out="bool")
    case("LOGICAL_OR", flags(3, 4), flags(4), out="bool")
    case("LOGICAL_NOT", flags(5), out="bool")
    case("BITWISE_XOR", ints(2, 3), ints(3), out="int32")
    case("RIGHT_SHIFT", ints(6, low=-999, high=999), ints(6, low=0), out="int32")
    case("SELECT", flags(3), f(3, 4), f(3, 4))
    case("SELECT_V2", flags(4), f(3, 1), f(3, 4))
    case("CAST", f(9) * 9, out="int32")
    case("CAST bool", ints(9, low=0, high=3), out="bool")
    case("BITCAST", f(4), out="int32")
    case("BITCAST narrower", ints(4, low=-9999, high=9999), out="int16")
    case("BITCAST wider", ints(3, 4, dtype="int8"), out="int32")
    case("BUCKETIZE", f(9), out="int32", boundaries=[-1, 0, 0.5])
    case("FAKE_QUANT", f(20), min=-1.1, max=1.7, num_bits=4)
    case("QUANTIZE", f(20), out=q8(), steps=1)
    case("QUANTIZE again", q(20), out=q8(0.08, 120, "uint8"), steps=1)
    case("DEQUANTIZE", q(20))
    case("DEQUANTIZE int16", q(20, dtype="int16", zero=0))
    case("DEQUANTIZE float16", f(20).astype(np.float16))
    for name in ("ADD", "SUB", "MUL", "SQUARED_DIFFERENCE"):
        case(f"{name} int8", q(2, 9), q(9, scale=0.02, zero=-9), out=q8(0.1), steps=1)
    case("ADD uint8", *(q(9, dtype="uint8", zero=z) for z in (99, 128)), out=q8(0.1, 128, "uint8"), steps=1)
    for name in ("RELU", "RELU6", "HARD_SWISH", "LEAKY_RELU", "ABS", "GELU", "ELU"):
        case(f"{name} int8", q(40), out=q8(0.04, -20), steps=1)
    case("LOGISTIC int8", q(40), out=q8(1 / 256, -128), steps=1)
    case("TANH int8", q(40), out=q8(1 / 128, 0), steps=1)
    case("LESS int8", q(40), q(40, scale=0.02), out="bool")


def layer_cases():
    same, valid = ({"padding": padding, "stride_h": 2, "stride_w": 1} for padding in ("SAME", "VALID"))
    case("CONV_2D", f(2, 6, 5, 3), w(4, 3, 2, 3), w(4), fused_activation_function="RELU6", **same)
    case("CONV_2D dilated", f(1, 8, 7, 3), w(4, 2, 3, 3), w(4), dilation_h_factor=2, dilation_w_factor=3, **same)
    case("CONV_2D grouped", f(1, 5, 5, 4), w(6, 3, 3, 2), w(6), **valid)
    case("CONV_2D int8", *layer(q(1, 6, 5, 3), qw(4, 3, 3, 3, axis=0), 4), out=q8(), steps=1, **same)
    x, weights = q(1, 6, 5, 3, dtype="uint8", zero=120), qw(4, 3, 3, 3, dtype="uint8", zero=140)
    case("CONV_2D uint8", *layer(x, weights, 4), out=q8(0.05, 100, "uint8"), steps=1, **same)
    wide = {"dtype": "int16", "scale": 0.0002, "zero": 0}
    case(
        "CONV_2D 16x8",
        *layer(q(1, 6, 5, 3, **wide), qw(4, 3, 3, 3, axis=0), 4, "int64"),
        out=q8(0.002, 0, "int16"),
        steps=1,
        **same,
    )
    case("CONV_2D dynamic-range", f(1, 6, 5, 3), qw(4, 3, 3, 3, axis=0), w(4), tolerance=0.02, **same)
    case("DEPTHWISE_CONV_2D", f(1, 6, 5, 3), w(1, 3, 3, 6), w(6), depth_multiplier=2, **same)
    case(
        "DEPTHWISE_CONV_2D int8",
        *layer(q(1, 6, 5, 4), qw(1, 3, 3, 4, axis=3), 4),
        out=q8(),
        steps=1,
        depth_multiplier=1,
        **valid,
    )
    case("CONV_3D", f(1, 4, 5, 4, 2), w(2, 3, 2, 2, 3), w(3), stride_d=2, **same)
    case("TRANSPOSE_CONV", c([1, 8, 5, 4]), w(4, 3, 3, 2), f(1, 4, 5, 2), w(4), **same)
    case("TRANSPOSE_CONV odd", c([1, 7, 5, 4]), w(4, 4, 2, 2), f(1, 4, 5, 2), **same)
    case("TRANSPOSE_CONV valid", c([1, 10, 7, 4]), w(4, 3, 3, 2), f(1, 4, 5, 2), w(4), **valid)
    case("TRANSPOSE_CONV run-time shape", i32([1, 7, 5, 4]), w(4, 3, 3, 2), f(1, 4, 5, 2), w(4), **same)
    x, weights, bias = layer(q(1, 4, 5, 2), qw(4, 3, 3, 2, axis=0), 4)
    case("TRANSPOSE_CONV int8", c([1, 8, 5, 4]), weights, x, bias, out=q8(), steps=1, **same)
    case("CONV_3D_TRANSPOSE", c([1, 4, 6, 3, 3]), w(2, 3, 2, 3, 2), f(1, 2, 3, 3, 2), w(3), stride_d=2, **same)
    window = {"filter_height": 3, "filter_width": 2}
    for name in ("AVERAGE_POOL_2D", "MAX_POOL_2D", "L2_POOL_2D"):
        case(name, f(1, 6, 5, 3), **same, **window)
    for name in ("AVERAGE_POOL_2D", "MAX_POOL_2D"):
        case(f"{name} int8", q(1, 8, 9, 3), out=q8(), **same, **window)
    case("AVERAGE_POOL_2D whole", f(2, 3, 2, 4), **valid, **window)
    case("FULLY_CONNECTED", f(2, 3, 4), w(5, 6), w(5), fused_activation_function="RELU")
    case("FULLY_CONNECTED kept", f(2, 3, 4), w(5, 4), None, keep_num_dims=True)
    case("FULLY_CONNECTED int8", *layer(q(2, 3, 9), qw(5, 9), 5), out=q8(), steps=1, keep_num_dims=True)
    case("FULLY_CONNECTED per channel", *layer(q(3, 9), qw(5, 9, axis=0), 5), out=q8(), steps=1)
    case("FULLY_CONNECTED 16x8", *layer(q(3, 9, **wide), qw(5, 9), 5, "int64"), out=q8(0.002, 0, "int16"), steps=1)
    case("FULLY_CONNECTED dynamic-range", f(3, 16), qw(5, 16), w(5), tolerance=0.02)
    nibbles = c(ints(4, 16, low=-7, high=7).astype(dtype_named("int4")), scale=0.03)
    case("FULLY_CONNECTED int4", *layer(q(3, 16), nibbles, 4), out=q8(), steps=1)
    case("BATCH_MATMUL", f(2, 1, 3, 4), f(3, 4, 5))
    case("BATCH_MATMUL adjoint", f(2, 4, 3), f(2, 5, 4), adj_x=True, adj_y=True)
    case("BATCH_MATMUL int8", q(2, 3, 4), q(2, 4, 5, scale=0.01), out=q8(0.1), steps=1)
    case("SOFTMAX", f(2, 3, 5), beta=0.7)
    case("SOFTMAX int8", q(3, 5), out=q8(1 / 256, -128), steps=1, beta=1.0)
    case("LOG_SOFTMAX", f(3, 5))
    case("L2_NORMALIZATION", f(3, 5) * i32([[1], [0], [1]]).astype(np.float32))
    # The reference kernel leaves the last channel of each window out, unlike TensorFlow and the optimised one.
    case("LOCAL_RESPONSE_NORMALIZATION", f(1, 2, 2, 7), kernels=OPTIMIZED, radius=2, bias=1.5, alpha=0.3, beta=0.6)
    for name, mode in itertools.product(
        ("RESIZE_BILINEAR", "RESIZE_NEAREST_NEIGHBOR"), ("", "align_corners", "half_pixel_centers")
    ):
        case(f"{name} {mode}".strip(), f(1, 4, 6, 2), c([7, 4]), **({mode: True} if mode else {}))
    case("RESIZE_BILINEAR run-time size", f(1, 3, 3, 2), i32([6, 5]))
    case("RESIZE_BILINEAR int8", q(1, 3, 3, 2), c([6, 5]), out=q8(), steps=1)


def shape_cases():
    case("RESHAPE", f(2, 6), c([3, -1]))
    case("RESHAPE option", f(2, 6), new_shape=[4, 3])
    case("RESHAPE run-time shape", f(2, 6), i32([-1, 4]))
    case("SQUEEZE", f(1, 3, 1, 2), squeeze_dims=[-2])
    case("SQUEEZE all", f(1, 3, 1, 2))
    case("EXPAND_DIMS", f(2, 3), c(-1))
    case("TRANSPOSE", f(2, 3, 4), c([2, 0, 1]))
    case("SHAPE", f(2, 3), out="int32", out_type="INT32")
    case("RANK", f(2, 3), out="int32")
    case("CONCATENATION", f(2, 3), f(2, 1), w(2, 2), axis=-1)
    case(
        "CONCATENATION uint8", *(q(2, 3, dtype="uint8", scale=s) for s in (0.05, 0.02)), out=q8(dtype="uint8"), steps=1
    )
    case("PACK", f(2, 3), f(2, 3), axis=1, values_count=2)
    case("UNPACK", f(2, 3), out=["float32"] * 3, axis=-1, num=3)
    case("SPLIT", c(1), f(2, 6), out=["float32"] * 3, num_splits=3)
    case("SPLIT_V", f(2, 6), c([1, -1, 2]), c(-1), out=["float32"] * 3, num_splits=3)
    case("TILE", f(2, 3), c([2, 3]))
    case("FILL", i32([2, 3]), f())
    case("BROADCAST_TO", f(3, 1), c([2, 3, 4]))
    case("BROADCAST_ARGS", i32([3, 1]), i32([2, 1, 4]), out="int32")
    case("RANGE", i32(9), i32(-2), i32(-3), out="int32")
    case("PAD", f(2, 3), c([[1, 0], [2, 3]]))
    case("PAD run-time amounts", f(2, 3), i32([[1, 0], [2, 3]]))
    case("PAD int8", q(2, 3), c([[1, 0], [2, 3]]), out=q8())
    case("PADV2", f(2, 3), c([[1, 0], [2, 3]]), c(1.5))
    case("MIRROR_PAD", f(3, 4), c([[1, 2], [3, 0]]), mode="REFLECT")
    case("MIRROR_PAD symmetric", f(3, 4), c([[1, 3], [4, 0]]), mode="SYMMETRIC")
    case("SPACE_TO_DEPTH", f(1, 4, 6, 3), block_size=2)
    case("DEPTH_TO_SPACE", f(1, 2, 3, 12), block_size=2)
    case("SPACE_TO_BATCH_ND", f(2, 3, 4, 2), c([2, 3]), c([[1, 0], [0, 2]]))
    case("SPACE_TO_BATCH_ND int8", q(2, 3, 2), c([2]), c([[1, 2]]), out=q8())
    case("BATCH_TO_SPACE_ND", f(12, 2, 2, 2), c([2, 3]), c([[1, 0], [0, 2]]))
    case("SLICE", f(4, 5), c([1, 2]), c([-1, 2]))
    case("SLICE run-time bounds", f(4, 5), i32([1, 2]), i32([-1, 2]))
    case("STRIDED_SLICE", f(4, 5, 6), c([1, -1, 0]), c([0, 0, 9]), c([1, -2, 3]), end_mask=1)
    bounds = [c(x) for x in ([-1, 0, 0, 1], [0, 0, 0, 3], [1, 1, 1, 1])]
    case("STRIDED_SLICE masks", f(2, 3, 4, 5), *bounds, shrink_axis_mask=1, ellipsis_mask=2, new_axis_mask=4)
    case("STRIDED_SLICE run-time bounds", f(4, 5), i32([1, 2]), i32([2, 4]), c([1, 1]), shrink_axis_mask=1)
    case("STRIDED_SLICE offset", f(4, 5), c([1, 2]), c([2, 2]), c([1, 1]), offset=True, kernels=OPTIMIZED)
    case("REVERSE_V2", f(2, 3, 4), c([1]))
    case("REVERSE_SEQUENCE", f(2, 3, 4), i32([1, 4, 3]), seq_dim=2, batch_dim=1)
    case("DYNAMIC_UPDATE_SLICE", f(4, 5, 3), f(2, 2, 3), i32([1, 9, 0]))
    case("MATRIX_DIAG", f(2, 3))
    case("MATRIX_SET_DIAG", f(2, 4, 3), f(2, 3))


def indexing_cases():
    case("GATHER", f(3, 4, 2), ints(2, 3, low=0, high=4), axis=1)
    case("GATHER batched", f(2, 3, 4, 2), ints(2, 5, low=0, high=4), axis=2, batch_dims=1)
    case("GATHER_ND", f(3, 4, 2), ints(5, 2, low=0, high=3))
    case("EMBEDDING_LOOKUP", i32([2, 0, 2]), w(3, 4))
    case("EMBEDDING_LOOKUP per row", i32([2, 0, 2]), qw(3, 4, axis=0))
    case("SCATTER_ND", i32([[1], [3], [1]]), f(3, 2), c([4, 2]))
    case("SPARSE_TO_DENSE", i32([[0, 1], [2, 0]]), c([3, 2]), f(2), c(0.5))
    case("ONE_HOT", i32([[0, -1], [2, 5]]), c(3), c(2.0), c(-1.0), axis=1)
    case("WHERE", flags(3, 4), out="int64")
    case("UNIQUE", ints(12, low=0, high=5), out=["int32", "int32"])
    case("TOPK_V2", f(2, 7), c(3), out=["float32", "int32"])
    case("SEGMENT_SUM", f(4, 2), i32([0, 0, 1, 2]))
    for name in ("SUM", "PROD", "MAX", "MIN"):
        case(f"UNSORTED_SEGMENT_{name}", f(5, 2), i32([2, 0, -1, 2, 1]), c(3))
    for name in ("MEAN", "SUM", "REDUCE_PROD", "REDUCE_MAX", "REDUCE_MIN"):
        case(name, f(2, 3, 4), c([-1, 0, 2]), keep_dims=name == "SUM")
    case("MEAN int8", q(1, 3, 4, 5), c([1, 2]), out=q8(0.02, -9), steps=1)
    case("REDUCE_ANY", flags(6, 2), c([1]), out="bool")
    case("REDUCE_ALL", flags(6, 2), c([1]), out="bool")
    case("ARG_MAX", f(3, 4), c(-1), out="int32", output_type="INT32")
    case("ARG_MIN", f(3, 4), c([0]), out="int64", output_type="INT64")
    case("CUMSUM", f(3, 4), c(1), exclusive=True, reverse=True)


def boxes(count):
    corners = positive(count, 2)
    return np.concatenate([corners, corners + positive(count, 2) + 1], 1)


def detection_cases():
    limits = c(9), c(0.4), c(0.3)
    case("NON_MAX_SUPPRESSION_V4", boxes(12), positive(12), *limits, out=["int32", "int32"])
    case("NON_MAX_SUPPRESSION_V5", boxes(12), positive(12), *limits, c(0.0), out=["int32", "float32", "int32"])
    options = {"max_detections": 5, "max_classes_per_detection": 1, "num_classes": 3, "detections_per_class": 2}
    options |= {"nms_score_threshold": 0.2, "nms_iou_threshold": 0.4}
    options |= {"y_scale": 10.0, "x_scale": 10.0, "h_scale": 5.0, "w_scale": 5.0}
    anchors, out = c(positive(30, 4) * 2), ["float32"] * 4
    for label, more in (
        ("", {}),
        (" regular", {"use_regular_nms": True}),
        (" classes", {"max_classes_per_detection": 2}),
    ):
        case(
            f"TFLite_Detection_PostProcess{label}",
            f(1, 30, 4),
            positive(1, 30, 4),
            anchors,
            out=out,
            custom=options | more,
        )


def lstm_weights(width, cells, outputs, is_full):
    """A full one has peepholes and a projection, and no input gate."""
    gates = [None if is_full and gate == 0 else True for gate in range(4)]
    peepholes = [w(cells) if is_full and gate else None for gate in range(3)]
    matrices = [gate and w(cells, size) for size in (width, outputs) for gate in gates]
    projection = [w(outputs, cells), w(outputs)] if is_full else [None, None]
    return [*matrices, *peepholes, *(gate and w(cells) for gate in gates), *projection]


def integer_lstm(steps, width, cells, cell_scale):
    x, hidden = q(2, steps, width, scale=0.03), q8(1 / 128, -4)
    biases = [c(ints(cells, low=-999, high=999), scale=0.03 * 0.004) for _ in range(4)]
    matrices = [qw(cells, size) for size in (width, cells) for _ in range(4)]
    states = replace(hidden, shape=(2, cells), is_variable=True), variable(2, cells, dtype="int16", scale=cell_scale)
    inner = [*(tensor("int16", 0, scale=2**-12) for _ in range(4)), replace(hidden, shape=(0,))]
    return [x, *matrices, *[None] * 3, *biases, None, None, *states, *[None] * 4], {
        "out": hidden,
        "intermediates": inner,
    }


def recurrent_cases():
    tanh, name = {"fused_activation_function": "TANH"}, "UNIDIRECTIONAL_SEQUENCE_LSTM"
    case(name, f(2, 5, 3), *lstm_weights(3, 4, 4, False), variable(2, 4), variable(2, 4), cell_clip=0.6, **tanh)
    full = {"time_major": True, "proj_clip": 0.7, **tanh}
    case(f"{name} full", f(5, 2, 3), *lstm_weights(3, 4, 2, True), variable(2, 2), variable(2, 4), **full)
    for steps, scale in ((6, 2**-12), (1, 2**-11)):
        inputs, options = integer_lstm(steps, 9, 16, scale)
        case(f"{name} int8 {steps}", *inputs, cell_clip=1.5, **options, **tanh)
    inputs, options = integer_lstm(4, 9, 16, 2**-11)
    inputs[1] = inputs[5] = inputs[12] = None
    inputs[10:12] = [c(ints(16, low=-9999, high=9999, dtype="int16"), scale=1e-4) for _ in range(2)]
    inputs[16:18] = qw(16, 16), c(ints(16, low=-999, high=999), scale=0.004 / 128)
    case(f"{name} int8 full", *inputs, **options, **tanh)
    norms = [w(4) for _ in range(4)]
    case("LSTM", f(2, 3), *lstm_weights(3, 4, 4, False), variable(2, 4), variable(2, 4), *norms, tolerance=1e-4, **tanh)
    both = [x for _ in range(2) for x in lstm_weights(3, 4, 4, False)] + [variable(2, 4) for _ in range(4)]
    case("BIDIRECTIONAL_SEQUENCE_LSTM", f(5, 2, 3), *both, *[None] * 9, merge_outputs=True, **tanh)
    case("RNN", f(2, 3), w(4, 3), w(4, 4), w(4), variable(2, 4), fused_activation_function="RELU")
    case("UNIDIRECTIONAL_SEQUENCE_RNN", f(2, 5, 3), w(4, 3), w(4, 4), w(4), variable(2, 4), **tanh)
    both = [x for _ in range(2) for x in (w(4, 3), w(4, 4), w(4), variable(2, 4))]
    case("BIDIRECTIONAL_SEQUENCE_RNN", f(2, 5, 3), *both, f(2, 5, 2), w(4, 2), w(4, 2), out=["float32"] * 2, **tanh)
    case("SVDF", f(2, 3), w(8, 3), w(8, 5), w(4), variable(2, 40), rank=2, fused_activation_function="RELU")
    taps, memory = (
        c(ints(8, 5, low=-999, high=999, dtype="int16"), scale=0.001),
        variable(2, 40, dtype="int16", scale=0.001),
    )
    bias = c(ints(4, low=-99999, high=99999), scale=1e-6)
    case(
        "SVDF int8",
        q(2, 3),
        qw(8, 3),
        taps,
        bias,
        memory,
        out=q8(zero=-128),
        steps=1,
        rank=2,
        fused_activation_function="RELU",
    )
    both = [x for _ in range(2) for x in (w(4, 3), w(4, 4), w(4), variable(2, 4))]
    auxiliary = f(2, 5, 3), w(4, 3), w(4, 3)
    case("BIDIRECTIONAL_SEQUENCE_RNN merged", f(2, 5, 3), *both, *auxiliary, merge_outputs=True, **tanh)


def edge_cases():
    """Ties, limits, and what LiteRT computes otherwise than a first reading suggests."""
    row, tenth = np.arange(28, dtype=np.float32).reshape(1, 1, 28, 1), np.float32(0.1)
    for mode, old, new in (("asymmetric", 2, 82), ("align_corners", 8, 47), ("half_pixel_centers", 2, 41)):
        flag = {} if mode == "asymmetric" else {mode: True}
        case(f"RESIZE_NEAREST_NEIGHBOR tie {mode}", row[:, :, :old], c([1, new]), **flag)
        case(f"RESIZE_NEAREST_NEIGHBOR run-time tie {mode}", row[:, :, :old], i32([1, new]), **flag)
    case("RESIZE_NEAREST_NEIGHBOR both", row, c([2, 9]), align_corners=True, half_pixel_centers=True)
    case("RESIZE_NEAREST_NEIGHBOR repeating", f(1, 2, 3, 2), c([4, 9]))
    line = np.arange(5, dtype=np.float32)
    case("STRIDED_SLICE offset from the end", line, c([-2]), c([2]), c([1]), offset=True)
    case("STRIDED_SLICE offset from before the start", line, i32([-9]), c([3]), c([2]), offset=True)
    case("STRIDED_SLICE offset masked", line, c([2]), c([-3]), c([-1]), offset=True, begin_mask=1)
    case("STRIDED_SLICE back from before the start", line, c([-6]), c([0]), c([-1]), end_mask=1)
    extremes = np.float32([-np.inf, -3e9, -300, -1.7, 1.7, 300, 2**31, 1e20, np.nan])
    for dtype in ("uint8", "int16", "int32", "int64"):
        case(f"CAST saturated {dtype}", extremes, out=dtype)
    case("FLOOR_DIV nearly whole", np.float32([1, 3, -1, -6, 1]), np.float32([0.1, 0.3, -0.1, 2, 9]))
    case("FLOOR_DIV lowest", i32([-(2**31), 2**31 - 1]), i32([3, -2]), out="int32")
    case("RANGE float", *map(np.array, (np.float32(0), np.float32(0.3), tenth)))
    case("BUCKETIZE NaN", np.float32([np.nan, 0]), out="int32", boundaries=[-1, 0, 0.5])
    case("ATAN2 infinite", np.float32([np.inf, -np.inf, np.inf]), np.float32([np.inf, -np.inf, 1]))
    halves = np.float32([[0, 0, 2, 2], [0, 0, 2, 1], [5, 5, 6, 6]]), np.float32([0.9, 0.8, 0.7])
    for bound in (0.5, 0.0):
        case(f"NON_MAX_SUPPRESSION_V4 at {bound}", *halves, c(3), c(bound), c(0.1), out=["int32", "int32"])
    window = {"padding": "VALID", "stride_h": 1, "stride_w": 1, "filter_height": 2, "filter_width": 2}
    for name in ("MAX_POOL_2D", "AVERAGE_POOL_2D"):
        case(f"{name} other scale", q(1, 3, 3, 2), out=q8(0.08, 9), **window)
    case("MAXIMUM other scale", q(9), q(9, scale=0.02), out=q8(0.08, 9))
    case("PAD other scale", q(2, 3), c([[1, 0], [2, 3]]), out=q8(0.08, 9))
    case("NEG int8", q(9), out=q8())
    case("EMBEDDING_LOOKUP int4", i32([2, 0]), c(ints(3, 4, low=-7, high=7).astype(dtype_named("int4")), scale=0.03))


for family in (
    elementwise_cases,
    layer_cases,
    shape_cases,
    indexing_cases,
    detection_cases,
    recurrent_cases,
    edge_cases,
):
    family()
