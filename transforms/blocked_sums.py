"""Makes loops add up floats in blocks, so that the rounding error grows with the logarithm of the number of terms.

for k in range(n):                      for first in range(0, n, 64):
    total += term(k)          becomes       part = 0
                                            for k in range(first, min(first + 64, n)):
                                                part += term(k)
                                            total += part
"""

import math
from collections.abc import Sequence

from xdsl.ir import Operation, SSAValue

from glow.dialects.attributes import get
from glow.dialects.emitter import Emitter
from glow.dialects.index import ceildiv
from glow.dialects.shapes import FOR_BOUNDS, loop_arguments, loop_inits, loop_ranges
from glow.dialects.sums import BLOCK_TERMS, LONGEST_SUM, Blocking
from glow.dialects.types import INDEX, is_float, is_tensor, static_sizes
from glow.transforms.base import require, transformation
from glow.transforms.editing import terminator_of
from glow.transforms.tiling import tile_length
from glow.transforms.vectors import SUMS, combiner_named


@transformation("glow.sum_in_blocks", on="scf.for", consumes=False)
def sum_in_blocks(loop: Operation, terms: int = BLOCK_TERMS, from_zero: bool = False) -> None:
    """For the scalars and vectors that this loop and those inside it only add to. Other values pass through.

    `terms` is the most that an innermost block adds. With `from_zero`, the whole loop is a block too.
    """
    require(terms >= 1, "a block needs at least 1 term")
    levels: list[tuple[Operation, list[int]]] = []
    inner: Operation | None = loop
    step_terms = 1
    while inner is not None and inner.operands[0].type == INDEX:
        chains = {position: _additions(inner, position) for position in range(len(inner.results))}
        sums = {position: chain for position, chain in chains.items() if chain}
        if not sums:
            break
        levels.append((inner, list(sums)))
        chain = next(iter(sums.values()))
        step_terms = sum(map(_terms_added, chain))
        inner = next((op for op in chain if op.name == "scf.for"), None)
    if not levels:
        return
    ranges = [loop_ranges(level)[0] for level, _ in levels]
    last_step = ranges[-1][2]
    blocking = Blocking(step_terms, terms, LONGEST_SUM // last_step if isinstance(last_step, int) else LONGEST_SUM)
    block_sizes = blocking.block_sizes([ceildiv(stop - start, step) for start, stop, step in ranges])
    if from_zero:
        _start_from_zero(*levels[0])
    for (level, positions), sizes in zip(levels, block_sizes):
        for size in sizes:
            _strip_mine(level, size)
            _start_from_zero(level, positions)


def _additions(loop: Operation, position: int) -> list[Operation]:
    """The ops through which a carried value goes, if each only adds to it."""
    value = loop_arguments(loop)[position]
    chain: list[Operation] = []
    while is_float(value.type) and not is_tensor(value.type) and (use := value.get_unique_use()) is not None:
        op = use.operation
        if op is terminator_of(loop):
            return chain if use.index == position else []
        if op.name == "scf.for" and use.index >= FOR_BOUNDS and _additions(op, use.index - FOR_BOUNDS):
            value = op.results[use.index - FOR_BOUNDS]
        elif _adds_to(op, use.index):
            value = op.results[0]
        else:
            break
        chain.append(op)
    return []


def _adds_to(op: Operation, operand: int) -> bool:
    if op.name in ("vector.contract", "vector.multi_reduction", "vector.fma"):
        return operand == len(op.operands) - 1 and combiner_named(op.properties.get("kind"), op.results[0].type) in SUMS
    return op.name == "arith.addf"


def _terms_added(op: Operation) -> int:
    if op.name == "vector.multi_reduction":
        return math.prod(static_sizes(op.operands[0].type)[axis] for axis in get(op, "reduction_dims"))
    if op.name == "vector.contract":
        extents: dict[int, int] = op.extents  # type: ignore[attr-defined]
        return math.prod(extents.values()) // math.prod(static_sizes(op.results[0].type))
    return 1


def _strip_mine(loop: Operation, size: int) -> None:
    """Puts the loop into another, for which it takes that many steps at a time."""
    ((start, stop, step),) = loop_ranges(loop)
    outer, emit, first = Emitter.at(loop).open_for(start, stop, step * size, loop_inits(loop))
    for old, new in zip(loop.results, outer.results):
        old.replace_all_uses_with(new)
    bounds = emit.indices((first, first + tile_length(stop - start, first - start, step * size)))
    loop.operands = [*bounds, loop.operands[2], *loop_arguments(outer)]
    loop.detach()
    emit.insert(loop)
    terminator_of(outer).operands = loop.results


def _start_from_zero(loop: Operation, positions: Sequence[int]) -> None:
    assert loop.next_op is not None
    before, after = Emitter.at(loop), Emitter.at(loop.next_op)
    for position in positions:
        earlier, part = loop_inits(loop)[position], loop.results[position]
        loop.operands[FOR_BOUNDS + position] = before.constant(-0.0, earlier.type)
        later = list(part.uses)
        total: SSAValue = after.value("arith.addf", [earlier, part], part.type)
        for use in later:
            use.operation.operands[use.index] = total
