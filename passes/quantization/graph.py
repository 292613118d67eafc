"""The float graph that every pass here starts from, and the names of its nodes and tensors.

The profiler and the quantizer simplify a model in the same way, so a name means the same tensor to both.
"""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Self

from xdsl.dialects.builtin import NameLoc, TensorType
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, SSAValue

from glow.dialects.attributes import get
from glow.dialects.module import argument_attributes
from glow.dialects.onnx.ops import NONE, OnnxOp
from glow.dialects.onnx.schemas import schema_of
from glow.dialects.rewriting import ops_in
from glow.dialects.types import element_type, is_float
from glow.dialects.weights import Elements, array_of, constant_attribute
from glow.passes.common.cse import CommonSubexpressionElimination
from glow.passes.onnx.fold_batch_norm import FoldBatchNorm
from glow.passes.onnx.fold_constants import FoldConstants
from glow.passes.onnx.fold_scales import FoldScales
from glow.passes.onnx.recognize_layers import RecognizeLayers
from glow.passes.onnx.simplify_onnx import SimplifyOnnx
from glow.passes.quantization.errors import QuantizationError
from glow.support.arrays import raw_bytes
from glow.support.errors import suggestion

PREPARATION = (
    FoldConstants(),
    SimplifyOnnx(),
    CommonSubexpressionElimination(),
    RecognizeLayers(),
    FoldBatchNorm(),
    FoldScales(),
)
FINGERPRINT_DIGITS = 32


@dataclass(frozen=True)
class Graph:
    """Whoever adds an op to it names the op here, if later steps should see it."""

    function: FuncOp
    nodes: dict[Operation, str]
    tensors: dict[SSAValue, str]
    """The float tensors outside subgraphs that are not constants. Each has the name of its input or of its node."""
    fingerprint: str
    """Of the model as it was given."""
    original_names: frozenset[str]
    """Those of nodes that were folded into others too."""

    @classmethod
    def prepared(cls, function: FuncOp) -> Self:
        """Infers shapes, and folds constants, batch norms and scales."""
        fingerprint, original = _fingerprint(function), frozenset(map(_label, _onnx_ops(function)))
        for step in PREPARATION:
            step.run(function)
        inputs = zip(function.args, argument_attributes(function))
        tensors: dict[SSAValue, str] = {
            x: str(given.get("onnx.name", f"arg{x.index}")) for x, given in inputs if is_float_tensor(x)
        }
        nodes: dict[Operation, str] = {}
        taken = Counter(tensors.values())
        # Pinning shapes folds integer ops away, so those must not shift the numbers of the others.
        for op in sorted(_onnx_ops(function), key=lambda op: not any(map(is_float_tensor, op.results))):
            taken[label := _label(op)] += 1
            nodes[op] = label if taken[label] == 1 else f"{label}#{taken[label]}"
            for result in op.results if op.parent_op() is function else ():
                if is_float_tensor(result):
                    tensors[result] = f"{nodes[op]}:{result.index}" if result.index else nodes[op]
        return cls(function, nodes, tensors, fingerprint, original)

    @property
    def block(self) -> Block:
        return self.function.body.blocks[0]

    def matching(self, names: Sequence[str], kinds: Sequence[str]) -> set[Operation]:
        """The nodes with one of these names, which may hold `*` and `?`, or with one of these operators."""
        found: set[Operation] = set()
        known = {*self.original_names, *self.nodes.values()}
        for pattern in names:
            matches = {pattern} if pattern in known else {name for name in known if fnmatchcase(name, pattern)}
            if not matches:
                raise QuantizationError(
                    f"cannot exclude '{pattern}': no node has that name{suggestion(pattern, known)}"
                )
            found.update(op for op, name in self.nodes.items() if name in matches or _label(op) in matches)
        operators = {op: op.operator for op in self.nodes if isinstance(op, OnnxOp)}
        for kind in kinds:
            matched = {op for op, operator in operators.items() if operator.lower() == kind.lower()}
            if not matched and schema_of(kind) is None:
                hint = suggestion(kind, set(operators.values()))
                raise QuantizationError(f"cannot exclude the kind '{kind}': it is not an ONNX operator{hint}")
            found |= matched
        return found


def is_float_tensor(value: SSAValue) -> bool:
    return isinstance(value.type, TensorType) and is_float(element_type(value.type))


def _onnx_ops(function: FuncOp) -> list[OnnxOp]:
    return [op for op in ops_in(function) if isinstance(op, OnnxOp)]


def _label(op: Operation) -> str:
    if isinstance(op.location, NameLoc):
        return op.location.desc.data
    hint = op.results[0].name_hint if op.results else None
    return str(get(op, "onnx_node_name") or hint or op.name.removeprefix("onnx."))


def _fingerprint(function: FuncOp) -> str:
    """It covers the operators, their attributes, their connections and the weights, but no name and no shape."""
    digest = hashlib.sha256()
    numbers: dict[SSAValue, int] = {}

    def add(attribute: object) -> None:
        digest.update(raw_bytes(array_of(attribute)) if isinstance(attribute, Elements) else str(attribute).encode())

    for op in _onnx_ops(function):
        add(op.operator)
        for name, attribute in sorted(op.attributes.items()):
            if name != "onnx_node_name":
                add(name)
                add(attribute)
        for value in (value for value in (*op.operands, *op.results) if value.type != NONE):
            elements = None if value in numbers else constant_attribute(value)
            add(numbers.setdefault(value, len(numbers)))
            add(elements)
    return digest.hexdigest()[:FINGERPRINT_DIGITS]
