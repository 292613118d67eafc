"""Applies the patterns of all dialects, and tidies up what no single op decides, until nothing changes."""

from xdsl.ir import Operation

from glow.analysis.channels import local_channels
from glow.dialects.patterns import Outcome, apply_patterns
from glow.passes.canonical import (
    affine,
    arith,
    arrays,
    bufferization,
    cf,
    func,
    index,
    linalg,
    math,
    memref,
    scf,
    tensor,
    ub,
    vector,
)
from glow.passes.canonical.constants import gather_constants, has_fixed_body
from glow.passes.canonical.dead_values import remove_dead_channels

_FILES = (arith, math, index, func, cf, scf, affine, arrays, tensor, memref, bufferization, linalg, vector, ub)
PATTERNS = [pattern for file in _FILES for pattern in file.PATTERNS]
DIALECTS = [file.__name__.rpartition(".")[2] for file in _FILES if file is not arrays]


def simplify(root: Operation) -> None:
    has_changed = True
    while has_changed:
        regions = [region for op in root.walk() for region in op.regions if len(region.blocks) > 1]
        for region in reversed(regions):
            cf.erase_unreachable_blocks(region)
        gather_constants(root)
        has_changed = apply_patterns(root, [_fold], enter_bodies=True)
        has_changed |= bool(remove_dead_channels(root, list(local_channels(root))))


def _fold(op: Operation) -> Outcome:
    if has_fixed_body(op.parent_op() or op):
        return None
    return next((outcome for pattern in PATTERNS if (outcome := pattern(op)) is not None), None)
