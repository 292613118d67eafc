"""Chooses the onnx ops whose shapes and types must be checked. The operators' definitions load only if there is one."""

from collections.abc import Hashable, Iterator

from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, UnrankedTensorType
from xdsl.ir import Attribute, Operation, SSAValue

from glow.dialects.module import INTERFACE_ATTRIBUTE
from glow.dialects.onnx.ops import CustomOp, OnnxOp
from glow.dialects.weights import constant_attribute

TYPE_KEEPING = frozenset(
    f"onnx.{operator}"
    for operator in ("Abs", "Add", "Div", "Exp", "Identity", "Mul", "Neg", "Relu", "Sigmoid", "Sqrt", "Sub", "Tanh")
)
"""One of these everyday ops is valid if its operands and its result have one type."""


class ShapeVerifier:
    """Checks ops of one signature once, so that after a pass it looks only at what the pass changed."""

    def __init__(self) -> None:
        self._accepted: set[Hashable] = set()

    def accept(self, root: Operation) -> None:
        """Takes the ops on trust. Those of a model have ONNX's own inferred types, which `infer-shapes` replaces."""
        self._accepted.update(map(_signature, _checkable_ops(root)))

    def verify(self, root: Operation) -> None:
        """The IR must have passed `dialects.verifier`."""
        module = root.get_toplevel_object()
        is_imported = isinstance(module, Operation) and INTERFACE_ATTRIBUTE in module.attributes
        for op in _checkable_ops(root):
            signature = _signature(op)
            if signature not in self._accepted:
                from glow.operators.verification import verify_against_definition

                verify_against_definition(op, has_guesses=is_imported)
                self._accepted.add(signature)


def _checkable_ops(parent: Operation) -> Iterator[OnnxOp]:
    """Subgraphs are left out, since what is wrong in one is an error only if it runs."""
    for op in (op for region in parent.regions for block in region.blocks for op in block.ops):
        if not op.name.startswith("onnx."):
            if op.regions:
                yield from _checkable_ops(op)
        elif isinstance(op, OnnxOp) and _needs_check(op):
            yield op


def _needs_check(op: OnnxOp) -> bool:
    if op.regions:
        return op.name == "onnx.If"
    if isinstance(op, CustomOp) or any(isinstance(type, UnrankedTensorType) for type in op.operand_types):
        return False
    return op.name not in TYPE_KEEPING or len({*op.operand_types, *op.result_types}) > 1


def _signature(op: OnnxOp) -> Hashable:
    attributes = tuple(item for item in op.attributes.items() if item[0] in op.schema.attributes)
    yielded = tuple(region.block.last_op.operand_types for region in op.regions if region.block.last_op)
    return op.name, op.operand_types, tuple(map(_inline_elements, op.operands)), attributes, yielded, op.result_types


def _inline_elements(value: SSAValue) -> Attribute | None:
    elements = constant_attribute(value)
    return elements if isinstance(elements, DenseIntOrFPElementsAttr) else None
