"""Single neural-network operators with random attributes and shapes, to compare with ONNX Runtime."""

import math
from dataclasses import dataclass, field

import numpy as np
import onnx
from onnx.reference import ReferenceEvaluator

from oracle import assert_close, build, reference

LAYERS = {}


@dataclass
class Layer:
    operator: str
    inputs: list
    attributes: dict = field(default_factory=dict)
    outputs: int = 1
    opset: int = 22
    constants: tuple = ()
    """The inputs that are always initializers."""
    in_runtime: bool = True
    """Otherwise ONNX's reference evaluator is the oracle."""


class Dice:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)

    def int(self, low, high):
        return int(self.rng.integers(low, high + 1))

    def ints(self, count, low, high):
        return [self.int(low, high) for _ in range(count)]

    def pick(self, *options):
        return options[self.int(0, len(options) - 1)]

    def floats(self, *shape):
        return self.rng.standard_normal(shape).astype(np.float32)

    def uniform(self, low, high, *shape):
        return self.rng.uniform(low, high, shape).astype(np.float32)

    def maybe(self, value):
        return self.pick(value, None)


def layer(make):
    LAYERS[make.__name__] = make
    return make


def check_layer(name, seed):
    """With an even seed the shapes are static and all but the first input constant. With an odd one nothing is."""
    made, dynamic = LAYERS[name](Dice(seed)), seed % 2
    names = ["" if x is None else f"x{position}" for position, x in enumerate(made.inputs)]
    feeds, initializers, inputs = {}, [], []
    for position, (label, x) in enumerate(zip(names, made.inputs)):
        if x is None:
            continue
        x = np.asarray(x)
        if position in made.constants or (position and not dynamic):
            initializers.append(onnx.numpy_helper.from_array(x, label))
            continue
        shape = [f"{label}_{axis}" for axis in range(x.ndim)] if dynamic and x.ndim > 1 else x.shape
        inputs.append(onnx.helper.make_tensor_value_info(label, onnx.helper.np_dtype_to_tensor_dtype(x.dtype), shape))
        feeds[label] = x
    outputs = [f"y{position}" for position in range(made.outputs)]
    node = onnx.helper.make_node(made.operator, names, outputs, **made.attributes)
    graph = onnx.helper.make_graph([node], name, inputs, [onnx.ValueInfoProto(name=y) for y in outputs], initializers)
    proto = onnx.helper.make_model(graph, ir_version=10, opset_imports=[onnx.helper.make_opsetid("", made.opset)])
    print(onnx.printer.to_text(node), made.opset, [x if np.size(x) < 9 else x.shape for x in made.inputs])
    expected = reference(proto, feeds) if made.in_runtime else ReferenceEvaluator(proto).run(None, feeds)
    for level in (0, 2):
        assert_close(build(proto, opt_level=level).run(feeds), expected, 5e-5)


def _window(d, count, largest=3):
    kernel = d.ints(count, 1, largest)
    pads = [d.int(0, taps - 1) for taps in kernel * 2]
    return kernel, {"strides": d.ints(count, 1, 3), "dilations": d.ints(count, 1, 2), "pads": pads}


def _positions(image, kernel, window):
    pads, count = window["pads"], len(image)
    spans = [(taps - 1) * gap + 1 for taps, gap in zip(kernel, window["dilations"])]
    return [(image[i] + pads[i] + pads[count + i] - spans[i]) // window["strides"][i] + 1 for i in range(count)]


@layer
def conv_transpose(d):
    count, group = d.pick(1, 2, 2, 3), d.pick(1, 1, 2, 3)
    kernel, strides = d.ints(count, 1, 5 if count < 3 else 3), d.ints(count, 1, 4)
    image, channels, filters = d.ints(count, 3, 6), d.pick(1, 3), d.pick(1, 2, 19)
    padding = d.pick(
        {"pads": d.ints(2 * count, 0, 1), "output_padding": [d.int(0, stride - 1) for stride in strides]},
        {"auto_pad": d.pick("SAME_UPPER", "SAME_LOWER", "VALID")},
        {"output_shape": [(size - 1) * stride + 1 for size, stride in zip(image, strides)]},
    )
    inputs = [d.floats(2, channels * group, *image), d.floats(channels * group, filters, *kernel)]
    attributes = {"group": group, "strides": strides, "dilations": [d.pick(1, 1, 2, 3) for _ in kernel], **padding}
    return Layer("ConvTranspose", [*inputs, d.maybe(d.floats(filters * group))], attributes, constants=(1,))


@layer
def col2im(d):
    image = d.ints(d.int(1, 3), 5, 8)
    kernel, window = _window(d, len(image))
    columns = d.floats(2, 3 * math.prod(kernel), math.prod(_positions(image, kernel, window)))
    # In three dimensions with dilations, ONNX Runtime disagrees with ONNX's own evaluator.
    return Layer("Col2Im", [columns, image, kernel], window, in_runtime=len(image) == 2)


@layer
def deform_conv(d):
    image, group, offset_group = d.ints(2, 5, 8), d.int(1, 2), d.int(1, 2)
    kernel, window = _window(d, 2)
    taps, positions = offset_group * math.prod(kernel), _positions(image, kernel, window)
    inputs = [d.floats(2, 4, *image), d.floats(6, 4 // group, *kernel), 2 * d.floats(2, 2 * taps, *positions)]
    inputs += [d.maybe(d.floats(6)), d.maybe(d.floats(2, taps, *positions))]
    return Layer("DeformConv", inputs, {"group": group, "offset_group": offset_group, **window}, constants=(1,))


@layer
def max_pool(d):
    image = d.ints(d.int(1, 3), 5, 8)
    kernel, window = _window(d, len(image))
    attributes = {"kernel_shape": kernel, "ceil_mode": d.int(0, 1), "storage_order": d.int(0, 1), **window}
    return Layer("MaxPool", [d.floats(2, 3, *image).round()], attributes, outputs=2)


@layer
def lp_pool(d):
    image = d.ints(d.int(1, 3), 5, 8)
    kernel, window = _window(d, len(image))
    x, p = d.floats(2, 3, *image), d.int(1, 3)
    local = Layer("LpPool", [x], {"kernel_shape": kernel, "p": p, **window}, opset=18)
    return d.pick(local, local, Layer("GlobalLpPool", [x], {"p": p}, opset=18))


@layer
def max_unpool(d):
    x = d.floats(2, 2, 3, 2)
    indices = d.rng.permutation(4 * x.size)[: x.size].reshape(x.shape)
    return Layer("MaxUnpool", [x, indices], {"kernel_shape": [2, 2], "strides": [2, 2]})


@layer
def resize(d):
    x, mode = d.floats(2, 2, d.int(4, 9), d.int(4, 9)), d.pick("nearest", "linear", "cubic")
    halves = ("half_pixel", "half_pixel_symmetric", "pytorch_half_pixel")
    transform = d.pick(*halves, "align_corners", "asymmetric", "tf_crop_and_resize")
    attributes = {"mode": mode, "coordinate_transformation_mode": transform, "extrapolation_value": 9.0}
    if mode == "nearest":
        attributes["nearest_mode"] = d.pick("round_prefer_floor", "round_prefer_ceil", "floor", "ceil")
    elif transform in halves:
        attributes |= {"antialias": d.int(0, 1), "exclude_outside": d.int(0, mode == "cubic")}
    roi = np.float32([0, 0, 0.1, -0.2, 1, 1, 0.8, 1.1]) if transform == "tf_crop_and_resize" else None
    scales = np.float32([1, 1, *(d.pick(0.3, 0.5, 0.7, 1, 1.5, 2, 2, 3) for _ in "hw")])
    if d.int(0, 1):
        return Layer("Resize", [x, roi, scales], attributes, opset=19, constants=d.pick((), (2,)))
    if roi is not None or d.int(0, 1):
        return Layer("Resize", [x, roi, None, [2, 2, *d.ints(2, 1, 14)]], attributes, opset=19)
    attributes |= {"axes": [3, 2], "keep_aspect_ratio_policy": d.pick("stretch", "not_larger", "not_smaller")}
    return Layer("Resize", [x, None, None, d.ints(2, 3, 14)], attributes, opset=19)


@layer
def old_resize(d):
    x, mode = d.floats(1, 2, d.int(4, 9), d.int(4, 9)), d.pick("nearest", "linear")
    larger, other = (np.float32([1, 1, d.pick(*options), d.pick(1.5, 2)]) for options in ((1, 1.7, 3), (0.4, 0.6, 2)))
    return d.pick(
        Layer("Upsample", [x], {"mode": mode, "scales": larger.tolist()}, opset=7),
        Layer("Upsample", [x, larger], {"mode": mode}, opset=9),
        Layer("Resize", [x, other], {"mode": mode}, opset=10),
    )


@layer
def grid_sample(d):
    mode, opset = d.pick("nearest", "linear", "cubic"), d.pick(16, 20)
    count = d.int(2, 3) if opset == 20 and mode != "cubic" else 2
    attributes = {"padding_mode": d.pick("zeros", "border", "reflection"), "align_corners": d.int(0, 1)}
    attributes["mode"] = f"bi{mode}" if opset == 16 and mode != "nearest" else mode
    inputs = [d.floats(2, 3, *d.ints(count, 2, 6)), 2 * d.floats(2, *d.ints(count, 1, 5), count)]
    return Layer("GridSample", inputs, attributes, opset=opset)


@layer
def affine_grid(d):
    count = d.int(2, 3)
    inputs = [d.floats(2, count, count + 1), [2, 3, *d.ints(count, 2, 5)]]
    return Layer("AffineGrid", inputs, {"align_corners": d.int(0, 1)})


def _regions(d, count):
    corners = d.uniform(-4, 20, count, 2)
    return np.hstack([corners, corners + d.uniform(0, 20, count, 2)])


@layer
def roi_align(d):
    attributes = {"mode": d.pick("avg", "max"), "output_height": d.int(1, 4), "output_width": d.int(1, 4)}
    attributes |= {"sampling_ratio": d.int(0, 2), "spatial_scale": 0.5}
    inputs = [d.floats(2, 3, 9, 11), _regions(d, 4), d.ints(4, 0, 1)]
    return Layer("RoiAlign", inputs, attributes, opset=d.pick(10, 16))


@layer
def max_roi_pool(d):
    rois = np.hstack([np.float32(d.ints(4, 0, 1))[:, None], _regions(d, 4)])
    attributes = {"pooled_shape": d.ints(2, 1, 4), "spatial_scale": 0.5}
    return Layer("MaxRoiPool", [d.floats(2, 3, 9, 11), rois], attributes, opset=21)


@layer
def blocks(d):
    x, size = d.floats(2, 36, 6, 12), d.int(1, 3)
    return d.pick(
        Layer("DepthToSpace", [x], {"blocksize": size, "mode": d.pick("DCR", "CRD")}),
        Layer("SpaceToDepth", [x], {"blocksize": size}),
        Layer("CenterCropPad", [x, d.ints(2, 1, 15)], {"axes": [-1, 2]}),
    )


@layer
def norms(d):
    x, vectors = d.floats(2, 6, 3, 5), [d.uniform(0.5, 2, 6) for _ in range(4)]
    return d.pick(
        Layer("GroupNormalization", [x, *vectors[:2]], {"num_groups": d.pick(1, 2, 6)}, opset=21),
        Layer("BatchNormalization", [x, *vectors], {"training_mode": 1, "momentum": 0.7}, outputs=3),
        Layer("LRN", [x], {"size": d.pick(1, 3, 5), "alpha": 0.3, "beta": d.pick(0.75, 0.4)}),
        Layer("LpNormalization", [x], {"p": d.int(1, 2), "axis": d.int(-2, 1)}, opset=21),
        Layer("MeanVarianceNormalization", [x], {"axes": d.pick([0, 2, 3], [2, 3])}),
        Layer("Hardmax", [x.round()], {"axis": d.int(-2, 1)}, opset=d.pick(11, 13)),
        Layer("LogSoftmax", [x.round()], {"axis": d.int(-2, 1)}, opset=d.pick(11, 13)),
    )


@layer
def losses(d):
    rest = d.ints(d.int(0, 2), 2, 4)
    inputs = [d.floats(6, 4, *rest), d.rng.integers(0, 4, (6, *rest))] + [d.uniform(0.5, 2, 4)] * d.int(0, 1)
    attributes = {"reduction": d.pick("none", "sum", "mean"), "ignore_index": d.maybe(2)}
    return Layer(d.pick("NegativeLogLikelihoodLoss", "SoftmaxCrossEntropyLoss"), inputs, attributes, opset=13)


@layer
def attention(d):
    shared, queries, keys, past = d.int(1, 2), d.int(1, 5), d.int(1, 5), d.pick(0, 3)
    heads = shared * d.int(1, 3)
    inputs = [d.floats(2, heads, queries, 8), d.floats(2, shared, keys, 8), d.floats(2, shared, keys, 6)]
    attributes = {"is_causal": d.int(0, 1), "softcap": d.pick(0.0, 2.0), "scale": d.maybe(0.3)}
    if d.int(0, 1):
        inputs = [x.swapaxes(1, 2).reshape(2, x.shape[2], -1) for x in inputs]
        attributes |= {"q_num_heads": heads, "kv_num_heads": shared}
    mask = d.floats(*d.pick((), (2, 1), (2, heads)), queries, past + keys)
    inputs.append(d.pick(None, mask, mask > -0.5))
    inputs += [d.floats(2, shared, past, 8), d.floats(2, shared, past, 6)] if past else []
    return Layer("Attention", inputs, attributes, outputs=3 if past else 1, opset=23)


@layer
def rotary_embedding(d):
    turned, positions = d.pick(0, 4), d.maybe(d.rng.integers(0, 7, (2, 5)))
    tables = [d.floats(*((2, 5) if positions is None else (7,)), (turned or 8) // 2) for _ in "cs"]
    attributes = {"interleaved": d.int(0, 1), "rotary_embedding_dim": turned, "num_heads": 3}
    x = d.pick(d.floats(2, 3, 5, 8), d.floats(2, 5, 24))
    return Layer("RotaryEmbedding", [x, *tables, positions], attributes, opset=23)


@layer
def linear_attention(d):
    rule, length, (queries, values) = (
        d.pick("linear", "gated", "delta", "gated_delta"),
        d.int(0, 4),
        d.pick((4, 0), (2, 4)),
    )
    heads = values or 2
    inputs = [d.floats(2, length, queries * 3), d.floats(2, length, 6), d.floats(2, length, heads * 5)]
    inputs.append(d.maybe(d.floats(2, heads, 3, 5)))
    inputs.append(d.uniform(-1, 0, 2, length, heads * d.pick(1, 3)) if "gated" in rule else None)
    inputs.append(d.uniform(0, 1, 2, length, d.pick(1, heads)) if "delta" in rule else None)
    attributes = {"update_rule": rule, "q_num_heads": queries, "kv_num_heads": 2, "v_num_heads": values}
    return Layer("LinearAttention", inputs, attributes, outputs=d.int(2, 3), opset=29, in_runtime=False)


@layer
def causal_conv(d):
    taps, gap = d.int(1, 4), d.int(1, 2)
    inputs = [d.floats(2, 3, d.int(1, 9)), d.floats(3, 1, taps), d.maybe(d.floats(3))]
    inputs.append(d.maybe(d.floats(2, 3, (taps - 1) * gap)))
    attributes = {"dilation": gap, "activation": d.pick("none", "silu")}
    return Layer("CausalConvWithState", inputs, attributes, outputs=2, opset=29, in_runtime=False)


@layer
def einsum(d):
    equation = d.pick(
        *("bhqd,bhkd->bhqk", "ij,jk,kl->li", "...ij,...jk", "iij->ji", "i,j", "bij,bjk->b", "ia,jb->ij", "Ba,aA"),
        *("ii", "i...,i...->...", "bqc,bchw->bqhw"),
    )
    sizes = {label: [d.int(2, 5)] for label in sorted(set(equation))} | {".": [2, 3]}
    terms = equation.replace("...", ".").partition("->")[0].split(",")
    inputs = [d.floats(*(size for label in term for size in sizes[label])) for term in terms]
    return Layer("Einsum", inputs, {"equation": equation}, in_runtime=False)


@layer
def determinant(d):
    order = d.int(1, 7)
    return Layer("Det", [d.floats(*d.ints(d.int(0, 2), 1, 3), order, order)], opset=21)


@layer
def dft(d):
    shape, inverse, onesided = [2, d.pick(2, 7, 20, 37, 96), d.pick(3, 18)], d.int(0, 1), d.int(0, 1)
    x = d.floats(*shape, 1 + inverse if onesided else d.int(1, 2))
    inputs = [x, d.maybe(np.int64(d.pick(5, 24, 51))), np.int64(d.pick(1, 2, -2, -3))]
    return Layer("DFT", inputs, {"inverse": inverse, "onesided": onesided}, in_runtime=False)


@layer
def stft(d):
    length = d.pick(8, 15, 40)
    inputs = [d.floats(2, 100, 1), np.int64(d.int(1, 20)), d.maybe(d.floats(length)), np.int64(length)]
    return Layer("STFT", inputs, {"onesided": d.int(0, 1)}, opset=17)


@layer
def spectral_weights(d):
    mel = [*map(np.int64, (d.int(2, 40), d.pick(16, 400), 16000)), np.float32(d.int(0, 90)), np.float32(7600)]
    window = d.pick("HannWindow", "HammingWindow", "BlackmanWindow")
    return d.pick(
        Layer("MelWeightMatrix", mel, opset=17),
        Layer(window, [np.int64(d.int(3, 40))], {"periodic": d.int(0, 1)}, opset=17),
    )
