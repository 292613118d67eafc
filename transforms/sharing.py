"""Replaces an op by an earlier one that computes the same."""

from collections import ChainMap
from collections.abc import Hashable

from xdsl.ir import Operation
from xdsl.traits import IsolatedFromAbove

from glow.dialects.rewriting import fingerprint, is_pure, replace
from glow.transforms.base import transformation

RANDOM = {
    *("onnx.RandomNormal", "onnx.RandomNormalLike", "onnx.RandomUniform", "onnx.RandomUniformLike"),
    *("onnx.Bernoulli", "onnx.Multinomial", "onnx.Dropout"),
}
NEVER_MERGED = {*RANDOM, "onnx.Custom", "tensor.empty"}
"""A custom operator may be random too. Two ops that shared an empty tensor would share its buffer."""


@transformation("apply_cse", on="any", consumes=False)
def eliminate_common_subexpressions(root: Operation) -> None:
    _eliminate_inside(root, ChainMap())


def _eliminate_inside(parent: Operation, outer: ChainMap[Hashable, Operation]) -> None:
    # The body of a structured op stays self-contained, as fusion expects.
    is_closed = parent.has_trait(IsolatedFromAbove) or parent.dialect_name() == "linalg"
    for block in (block for region in parent.regions for block in region.blocks):
        known: ChainMap[Hashable, Operation] = ChainMap() if is_closed else outer.new_child()
        for op in list(block.ops):
            if op.regions:
                _eliminate_inside(op, known)
            if _may_merge(op):
                first = known.setdefault(fingerprint(op), op)
                if first is not op:
                    replace(op, first.results)


def _may_merge(op: Operation) -> bool:
    return bool(op.results) and is_pure(op) and not any(inner.name in NEVER_MERGED for inner in op.walk())
