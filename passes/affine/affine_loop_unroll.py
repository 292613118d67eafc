from dataclasses import dataclass, replace

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from glow.dialects.affine_values import Range, counter_of, emit_index, open_affine_for, set_range
from glow.dialects.emitter import Emitter, Values
from glow.dialects.index import Dim, symbol
from glow.dialects.remarks import remark
from glow.dialects.shapes import loop_arguments, loop_inits
from glow.passes.base import FunctionPass
from glow.support.errors import PipelineError
from glow.transforms.base import Refused, require
from glow.transforms.editing import discard, terminator_of
from glow.transforms.unrolling import MAX_UNROLLED_OPS, copy_body

FULLY = -1


@dataclass(frozen=True)
class AffineLoopUnroll(FunctionPass):
    """Repeats the body of each innermost `affine.for`. The steps that are left over stay in a second loop.

    A factor of -1 unrolls fully, and then `unroll-full-threshold` chooses all loops of at most that many steps instead.
    A loop stays if it has several lower or upper bounds, or takes fewer steps than the factor, unless
    `unroll-up-to-factor` is set. `cleanup-unroll` unrolls the second loop too.

        affine.for %i = 0 to 9 { ...%i... }
    becomes, with `unroll-factor=2`,
        affine.for %i = 0 to 8 step 2 { ...%i...; ...%i + 1... }
        ...8...
    """

    name = "affine-loop-unroll"

    unroll_factor: int = 4
    unroll_up_to_factor: bool = False
    unroll_full_threshold: int = 0
    unroll_num_reps: int = 1
    cleanup_unroll: bool = False

    def run(self, function: FuncOp) -> None:
        if self.unroll_factor < 1 and self.unroll_factor != FULLY:
            raise PipelineError(f"{self.name} needs a factor that is positive, or -1 to unroll fully")
        for _ in range(self.unroll_num_reps):
            for loop in [op for op in function.walk(region_first=True) if self._is_chosen(op)]:
                try:
                    self._unroll(loop)
                except Refused as reason:
                    remark(loop, f"is not unrolled: {reason}")

    def _is_chosen(self, op: Operation) -> bool:
        if op.name != "affine.for":
            return False
        if self.unroll_factor == FULLY and self.unroll_full_threshold:
            trips = Range.of(op).trips
            return trips is not None and trips <= self.unroll_full_threshold
        return sum(inner.name == "affine.for" for inner in op.walk()) == 1

    def _unroll(self, loop: Operation) -> None:
        bounds, factor = Range.of(loop), self.unroll_factor
        trips = bounds.trips
        require(bounds.is_affine and len(bounds.starts) == 1, "it has no single affine lower bound")
        require(trips is not None or len(bounds.stops) == 1, "it has several upper bounds")
        require(trips is not None or factor != FULLY, "the number of its steps is not a constant")
        if trips is not None and (factor in (FULLY, trips) or (trips < factor and self.unroll_up_to_factor)):
            return _unroll_fully(loop)
        require(trips is None or trips > factor, "it takes fewer steps than the factor")
        if factor == 1:
            return None
        _require_small(loop, factor)
        start, step = bounds.starts[0], bounds.step
        split = bounds.whole_steps(factor) if trips is None else start + trips // factor * factor * step
        unrolled, emit = open_affine_for(Emitter.at(loop), Range((start,), (split,), factor * step), loop_inits(loop))
        first = symbol(counter_of(unrolled))
        terminator_of(unrolled).operands = _repeat(emit, loop, first, factor, loop_arguments(unrolled))
        # Where the loop takes no step, the split lies before its start.
        set_range(loop, replace(bounds, starts=(split, start) if trips is None else (split,)), unrolled.results)
        if trips is not None and (trips % factor <= 1 or self.cleanup_unroll):
            _unroll_fully(loop)
        return None


def _require_small(loop: Operation, count: int) -> None:
    size = count * sum(1 for _ in loop.walk())
    require(size <= MAX_UNROLLED_OPS, f"that would make {size} ops, and the limit is {MAX_UNROLLED_OPS}")


def _unroll_fully(loop: Operation) -> None:
    bounds = Range.of(loop)
    _require_small(loop, bounds.trips or 0)
    discard(loop, _repeat(Emitter.at(loop), loop, bounds.starts[0], bounds.trips or 0, loop_inits(loop)))


def _repeat(emit: Emitter, loop: Operation, first: Dim, count: int, carried: Values) -> Values:
    step, is_counted = Range.of(loop).step, counter_of(loop).first_use is not None
    for number in range(count):
        counter = emit_index(emit, first + number * step) if is_counted else counter_of(loop)
        carried = copy_body(emit, loop, [counter, *carried])
    return carried
