"""Small models that reach each GPU schedule, in sizes that no tile divides, and the removal of a barrier."""

import numpy as np
from gpus import build_for

from glow.backends.gpu.pipelines import ToGpu
from glow.dialects.context import new_context
from glow.dialects.text.printer import to_text
from glow.sources import read_source
from oracle import model, normal, reference


def inputs_for(proto):
    types = {x.name: x.type.tensor_type for x in proto.graph.input}
    return {
        name: normal(*(dim.dim_value for dim in type.shape.dim), seed=seed).astype(
            "f2" if type.elem_type == 10 else "f4"
        )
        for seed, (name, type) in enumerate(types.items())
    }


def matmul(rows=37, depth=53, columns=45, type="float"):
    dtype = np.float16 if type == "float16" else np.float32
    text = f"({type}[{rows}, {depth}] x) => ({type}[] y) {{ h = Gemm(x, w, b) y = Relu(h) }}"
    return model(text, w=normal(depth, columns).astype(dtype), b=normal(columns).astype(dtype))


def attention(heads=2, queries=19, keys=75, width=20, type="float"):
    q, kv = f"{type}[{heads}, {queries}, {width}]", f"{type}[{heads}, {keys}, {width}]"
    return model(f"""({q} q, {kv} k, {kv} v, {type}[{keys}] mask) => ({type}[] y) {{
        kt = Transpose<perm = [0, 2, 1]>(k)  s = MatMul(q, kt)  m = Add(s, mask)
        p = Softmax(m)  y = MatMul(p, v) }}""")


def layer_norm(rows=3, width=1111):
    text = f"(float[{rows}, {width}] x) => (float[] y) {{ y = LayerNormalization(x, scale, bias) }}"
    return model(text, scale=normal(width), bias=normal(width, seed=1))


def convolutions(type="float", size=13):
    weights = {"w": normal(21, 5, 3, 3), "b": normal(21), "d": normal(21, 1, 3, 3), "p": normal(11, 21, 1, 1)}
    text = f"""({type}[2, 5, {size}, {size - 2}] x) => ({type}[] y) {{
        c = Conv<pads = [1, 1, 1, 1]>(x, w, b)  r = Relu(c)  e = Conv<group = 21, pads = [1, 0, 1, 2]>(r, d)
        m = MaxPool<kernel_shape = [2, 2], strides = [2, 1]>(e)  y = Conv(m, p) }}"""
    return model(text, **{name: x.astype("f2" if type == "float16" else "f4") for name, x in weights.items()})


def gpu_stage(proto, target):
    context = new_context()
    module = read_source(context, proto, None)
    ToGpu(arch="webgpu" if target.startswith("webgpu") else "sm_80").apply(context, module)
    return to_text(module, inline_weights=True)


def errors_without_each_barrier(proto, target, folder, lowered_for=None):
    """The largest error of the IR as it is, and then with each of its barriers removed in turn."""
    stage = gpu_stage(proto, lowered_for).replace('"webgpu"', '"sm_80"') if lowered_for else gpu_stage(proto, target)
    inputs, parts = inputs_for(proto), stage.split("gpu.barrier")
    (expected,), errors = reference(proto, inputs), []
    for gap in range(len(parts)):
        text = "".join(("gpu.barrier" if number not in (0, gap) else "") + part for number, part in enumerate(parts))
        (folder / "edited.mlir").write_text(text)
        (actual,) = build_for(target, folder / "edited.mlir").run(inputs)
        errors.append(np.nan_to_num(np.abs(actual - expected), nan=np.inf).max() / np.abs(expected).max())
    return errors
