from dataclasses import dataclass
from functools import cache

from xdsl.dialects.builtin import ComplexType, MemRefType, UnrankedTensorType
from xdsl.ir import Attribute, Operation

from glow.dialects.attributes import get
from glow.dialects.context import STANDARD_DIALECTS
from glow.dialects.locations import located
from glow.dialects.types import (
    bit_width,
    dtype_of,
    element_type,
    is_float,
    is_memref,
    is_row_major,
    is_scalable,
    is_strided,
)
from glow.passes.base import OperationPass
from glow.support.errors import UnsupportedError

_NEVER_RUN = {
    ("complex.",): "complex numbers are not supported",
    ("memref.dma_", "affine.dma_"): "DMA is not supported",
    ("linalg.winograd_",): "write the convolution itself",
    ("func.constant", "func.call_indirect"): "the function to call must be known when compiling",
    ("ml_program.",): "a global must be a tensor of a static shape",
    ("gpu.warp_execute_on_lane_0",): "code for the lanes of a warp is not supported",
    ("vector.vscale",): "scalable vectors are not supported",
}
"""By the start of the op's name."""


@dataclass(frozen=True)
class CheckOps(OperationPass):
    """Names, in one error, every op of the standard dialects that Glow reads and cannot run. It changes nothing.

    It runs after `decompose-ops`. The ops of other dialects are left to the passes that know them.

        %0 = complex.abs %z : complex<f32>
    gives
        in.mlir:2:3: 'complex.abs' cannot run: complex numbers are not supported
    """

    name = "check-ops"

    def run(self, root: Operation) -> None:
        refused: dict[tuple[str, str], list[Operation]] = {}
        for op in root.walk():
            if reason := _reason_for_name(op.name) or (op.dialect_name() in STANDARD_DIALECTS and _reason_for(op)):
                refused.setdefault((op.name, reason), []).append(op)
        lines = [
            located(first, f"cannot run: {reason}") + (f" (and {len(others)} more like it)" if others else "")
            for (_, reason), (first, *others) in refused.items()
        ]
        if lines:
            raise UnsupportedError("\n".join(lines))


@cache
def _reason_for_name(name: str) -> str:
    return next((reason for starts, reason in _NEVER_RUN.items() if name.startswith(starts)), "")


def _reason_for(op: Operation) -> str:
    types = (*op.operand_types, *op.result_types)
    if op.name in ("memref.alloc", "memref.alloca") and not is_row_major(types[-1]):
        return "only a memref without a layout can be allocated"
    if op.name == "arith.truncf" and get(op, "roundingmode") and bit_width(types[-1]) < 16:
        return "a float of fewer than 16 bits is only rounded to the nearest even value"
    # A tensor may lack a rank on its way from or to an onnx op, or to a function that prints it.
    if op.name.startswith(("func.", "scf.")) or op.name == "tensor.cast":
        return ""
    return next(filter(None, map(_reason_for_type, types)), "")


@cache
def _reason_for_type(type: Attribute) -> str:
    element = element_type(type)
    if isinstance(type, UnrankedTensorType):
        return "a tensor needs a rank"
    if isinstance(type, MemRefType) and not is_strided(type):
        return f"the layout of {type} has no strides"
    if is_scalable(type):
        return "scalable vectors are not supported"
    if isinstance(type, ComplexType):
        return "complex numbers are not supported"
    if is_memref(element):
        return "a memref cannot hold memrefs"
    if element is not type:
        return _reason_for_type(element)
    try:
        if is_float(type):
            dtype_of(type)
    except UnsupportedError as error:
        return str(error)
    return ""
