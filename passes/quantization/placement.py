"""Decides which activations static quantization turns into integers.

The input of an integer product always is one. A tensor is also *stored* as integers, so that all its users read the
codes, if it lies on a path from one integer product to the next. All else stays in float: what a norm or a softmax
reads, the residual stream of a transformer, and the model's results.
"""

from collections.abc import Collection
from dataclasses import dataclass

from xdsl.ir import Operation, SSAValue, Use

from glow.dialects.onnx.ops import OnnxOp
from glow.dialects.rewriting import users
from glow.dialects.types import F32, element_type
from glow.dialects.weights import constant_attribute
from glow.passes.quantization.graph import Graph
from glow.passes.quantization.layers import layers_of

MOVES = (
    *("Reshape", "Flatten", "Squeeze", "Unsqueeze", "Transpose", "Slice", "Split", "DepthToSpace", "SpaceToDepth"),
    *("MaxPool", "GlobalMaxPool"),
)
"""Their results are elements of their first operand, so the same scale serves both."""
MIXES = ("Add", "Concat", "AveragePool", "GlobalAveragePool", "ReduceMean", "Pad", "Resize")
"""They can read codes, but their results have ranges of their own."""
CLAMPS = ("Relu", "Clip")
ACTIVATIONS = (
    *("LeakyRelu", "PRelu", "Elu", "Sigmoid", "HardSigmoid", "HardSwish", "Swish", "Mish", "Gelu", "Tanh", "Softplus"),
    "Mul",
)
"""They are computed in float, within the kernel of the product before them."""


@dataclass(frozen=True)
class Placement:
    stored: list[SSAValue]
    """In the order in which they are computed."""
    uses: dict[SSAValue, list[Use]]
    """For those, and then for the other inputs of products, the operands that take the codes."""


def place(
    graph: Graph, products: Collection[Operation], excluded: Collection[Operation], all_results: bool
) -> Placement:
    """With `all_results`, all that follows from a product is stored, except before a clamp or a matmul's bias."""
    ops = [op for op in graph.block.ops if isinstance(op, OnnxOp) and op not in excluded]
    derived: dict[SSAValue, OnnxOp] = {}
    for op in ops:
        may_follow = op.operator in (*MOVES, *MIXES, *CLAMPS, *ACTIVATIONS)
        if op in products or (may_follow and any(x in derived for x in _data_of(graph, op))):
            derived.update((x, op) for x in op.results if _is_activation(graph, x) and x.first_use)
    wanted = {op.operands[0] for op in products}
    for op in reversed(ops):
        if op.operator in (*MOVES, *MIXES, *CLAMPS) and not wanted.isdisjoint(op.results):
            wanted.update(_data_of(graph, op))

    uses: dict[SSAValue, list[Use]] = {}
    for value, op in derived.items():
        # Moving codes loses nothing.
        is_exact = op.operator in MOVES and op.operands[0] in uses
        if is_exact or (all_results and not _is_clamped_or_biased(value, derived)):
            uses[value] = [use for use in value.uses if use.operation not in excluded]
        elif not all_results and value in wanted and not _is_inside_kernel(value, derived):
            uses[value] = [x for x in value.uses if x.operation not in excluded and x.operation.name != "func.return"]
    stored, readers = list(uses), {*products, *(derived.values() if all_results else ())}
    for op in (op for op in ops if op in readers):
        for value in _data_of(graph, op):
            if value not in uses and not (all_results and value in derived):
                uses[value] = [x for x in value.uses if x.operation in readers and (all_results or x.index == 0)]
    return Placement(stored, uses)


def observed_tensors(graph: Graph) -> dict[str, SSAValue]:
    """What any choice of options quantizes, by name, in the order in which it is computed."""
    products = {layer.op for layer in layers_of(graph) if layer.is_product and layer.op.parent is graph.block}
    needed = {*place(graph, products, (), all_results=True).uses, *(op.operands[0] for op in products)}
    return {name: value for value, name in graph.tensors.items() if value in needed}


def _data_of(graph: Graph, op: OnnxOp) -> list[SSAValue]:
    """Its operands, without constants and without such parameters as a clip's bounds."""
    operands = op.operands if op.operator in ("Add", "Mul", "Concat") else op.operands[:1]
    return [x for x in operands if _is_activation(graph, x)]


def _is_activation(graph: Graph, value: SSAValue) -> bool:
    return value in graph.tensors and element_type(value.type) == F32


def _only_user(value: SSAValue, derived: dict[SSAValue, OnnxOp]) -> OnnxOp | None:
    match users(value):
        case [OnnxOp() as user] if user.results[0] in derived:
            return user
    return None


def _is_clamped_or_biased(value: SSAValue, derived: dict[SSAValue, OnnxOp]) -> bool:
    user = _only_user(value, derived)
    if user is None or user.operator != "Add":
        return user is not None and user.operator in CLAMPS
    return derived[value].operator == "MatMul" and any(map(constant_attribute, user.operands))


def _is_inside_kernel(value: SSAValue, derived: dict[SSAValue, OnnxOp]) -> bool:
    """An Add joins the kernel of whichever operand is computed last. The other one waits in memory."""
    user = _only_user(value, derived)
    if user is None or user.operator != "Add":
        return user is not None and user.operator in CLAMPS
    return value is next(x for x in reversed(derived) if x in user.operands)
