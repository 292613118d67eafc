"""Small models for the validator's and the inspector's tests, and ways to break them."""

import numpy as np
import onnx

import oracle


def residual_network(size=12, **changed):
    """Each node has the name of its result. Its first convolution and its shortcut have a batch norm."""
    norms = {
        f"{kind}{i}": np.abs(oracle.normal(8, seed=10 * i + k)) + 0.5 for i in (1, 2) for k, kind in enumerate("gbmv")
    }
    shapes = {"w1": (8, 3, 3, 3), "w2": (8, 8, 3, 3), "w3": (8, 8, 1, 1), "w4": (8, 8, 1, 1), "w5": (8, 10)}
    weights = {name: oracle.normal(*shape, seed=i) / 3 for i, (name, shape) in enumerate(shapes.items())}
    model = oracle.model(
        f"""(float[1,3,{size},{size}] x) => (float[1,10] logits) {{
            conv1 = Conv<pads=[1,1,1,1]>(x, w1)
            norm1 = BatchNormalization(conv1, g1, b1, m1, v1)
            relu1 = Relu(norm1)
            shortcut = Conv(relu1, w4)
            norm2 = BatchNormalization(shortcut, g2, b2, m2, v2)
            conv2 = Conv<pads=[1,1,1,1]>(relu1, w2)
            relu2 = Relu(conv2)
            conv3 = Conv(relu2, w3)
            sum = Add(conv3, norm2)
            relu3 = Relu(sum)
            pool = GlobalAveragePool(relu3)
            flat = Flatten(pool)
            logits = MatMul(flat, w5)
        }}""",
        **{name: changed.get(name, lambda x: x)(array) for name, array in (weights | norms).items()},
    )
    for node in model.graph.node:
        node.name = node.output[0]
    return model


def damaged(weights):
    """One filter has its sign changed."""
    return np.concatenate([-weights[:1], weights[1:]])


def with_prefix(model, body, shape=None, **constants):
    """A model that first computes `x` from `raw` with these nodes."""
    prefix = oracle.model(f"(float{list(shape or (1, 3, 12, 12))} raw) => (float[] x) {{ {body} }}", **constants).graph
    nodes = [*prefix.node, *model.graph.node]
    stored = [*prefix.initializer, *model.graph.initializer]
    model.graph.CopyFrom(onnx.helper.make_graph(nodes, "g", prefix.input, model.graph.output, stored))
    return model


def renamed(model):
    """As another converter would leave it."""
    names = {node.output[0]: f"t{i}" for i, node in enumerate(model.graph.node)}
    for i, node in enumerate(model.graph.node):
        node.name, node.input[:], node.output[0] = f"n{i}", [names.get(x, x) for x in node.input], f"t{i}"
    model.graph.output[0].name = names[model.graph.output[0].name]
    return model
