from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from glow.dialects.module import SCHEDULES_ATTRIBUTE
from glow.dialects.rewriting import replace
from glow.passes.base import OperationPass
from glow.passes.common.decompositions import decompose


@dataclass(frozen=True)
class DecomposeOps(OperationPass):
    """Rewrites rare ops as common ones, and drops the scripts that a module holds for `transform-interpreter`.

    Packing becomes a pad and a copy, softmax two reductions, the index dialect arith, and a `vector.mask` an operand or
    a select. The folder `decompositions` has them all. The scripts for kernels stay.

        %0 = linalg.unpack %tiles inner_dims_pos = [0] inner_tiles = [8] into %y
    becomes
        %0 = linalg.generic {indexing_maps = [(i) -> (i floordiv 8, i mod 8), (i) -> (i)]} ins(%tiles) outs(%y)
    """

    name = "decompose-ops"

    def run(self, root: Operation) -> None:
        for op in [op for region in root.regions for block in region.blocks for op in block.ops]:
            if _is_script(op):
                replace(op)
        decompose(root)


def _is_script(op: Operation) -> bool:
    if isinstance(op, ModuleOp):
        return (
            "transform.with_named_sequence" in op.attributes
            and SCHEDULES_ATTRIBUTE not in op.attributes
            and all(map(_is_script, op.ops))
        )
    return op.name.startswith("transform.")
