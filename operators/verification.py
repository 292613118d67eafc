"""Holds an onnx op to its definition: what that requires of the operands, and the types that it gives the results."""

from xdsl.dialects.builtin import UnrankedTensorType
from xdsl.ir import Attribute, Block

from glow.dialects.emitter import Emitter
from glow.dialects.locations import located
from glow.dialects.onnx.ops import NONE, OnnxOp
from glow.dialects.onnx.types import innermost
from glow.dialects.types import compatible, element_type, rank, tensor_type
from glow.operators.graph import GraphLowering
from glow.operators.site import Site
from glow.operators.values import form_of
from glow.support.errors import IRError, UnsupportedError

ROUNDING_SIZES = ("AveragePool", "ConvTranspose", "LpPool", "MaxPool", "Range", "Resize")
"""ONNX's own inference, whose types an imported model has, may round their sizes otherwise than ONNX Runtime does."""


def verify_against_definition(op: OnnxOp, has_guesses: bool) -> None:
    """The definition runs into a scratch block, and sees no more of the other ops than their types and constants.

    With `has_guesses`, the element type of an unranked result says nothing.
    """
    if op.name == "onnx.If":
        return _verify_branches(op)
    scratch = Block()
    try:
        types = [form_of(value).type for value in GraphLowering(Site(Emitter(scratch))).lower(op)]
    except (UnsupportedError, IRError):
        # A rank or the data of a constant is missing, or Glow cannot compile the op. None of that makes it invalid.
        return None
    finally:
        scratch.drop_all_references()
    for result, type in zip(op.results, types):
        if result.type != NONE and not _agree(op, innermost(type), innermost(result.type), has_guesses):
            raise IRError(located(op, f"gives a {type}, not the declared {result.type}"))
    return None


def _is_told_its_type(op: OnnxOp) -> bool:
    """The element type of any other op's unranked result is left for `infer-shapes` to correct."""
    return op.name == "onnx.CastLike" or not op.schema.attributes.keys().isdisjoint(("to", "dtype"))


def _agree(op: OnnxOp, inferred: Attribute, declared: Attribute, has_guesses: bool) -> bool:
    if isinstance(inferred, UnrankedTensorType) or isinstance(declared, UnrankedTensorType):
        return has_guesses or not _is_told_its_type(op) or element_type(inferred) == element_type(declared)
    if op.operator in ROUNDING_SIZES:
        inferred = tensor_type([None] * rank(inferred), element_type(inferred))
    return compatible(inferred, declared)


def _verify_branches(op: OnnxOp) -> None:
    """The ops in a branch are not held to their definitions, since a model may never take it."""
    for name, region in zip(op.schema.subgraphs, op.regions):
        assert region.block.last_op is not None
        types = region.block.last_op.operand_types
        if len(types) != len(op.results):
            raise IRError(located(op, f"has {len(op.results)} results, and its {name} gives {len(types)}"))
        for type, declared in zip(types, op.result_types):
            is_known = declared != NONE and not any(isinstance(x, UnrankedTensorType) for x in (type, declared))
            if is_known and type.name != declared.name and "onnx.Opt" not in (type.name, declared.name):
                raise IRError(located(op, f"gives a {type} in its {name}, not the declared {declared}"))
