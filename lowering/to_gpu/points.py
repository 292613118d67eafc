"""The schedule that suits every op: each thread computes points of its own, and runs their reductions itself.

Neighbouring threads take neighbouring elements of the output, so their accesses coalesce.
"""

from collections.abc import Sequence
from functools import partial

from xdsl.ir import SSAValue

from glow.analysis.addresses import by_stride, extents_of, trips_of
from glow.dialects.emitter import Emitter, Values
from glow.dialects.gpu_schedule import GpuSchedule, require_legal
from glow.dialects.index import Dim, as_loop, delinearize
from glow.dialects.structured import Structured
from glow.dialects.sums import Blocking, reduction_loops
from glow.lowering.to_gpu.kernel import Kernel, Point, guarded, overhang, whole
from glow.lowering.to_gpu.nests import Store, finish, reading_once, start
from glow.lowering.to_gpu.oldnest import Nest

MAX_UNROLLED = 7
"""The width of a window. Unrolled, a thread's points share the elements in which their windows overlap."""
MAX_ITEMS = 64


def thread_loops(op: Structured) -> tuple[int, ...]:
    """The parallel loops whose steps write different elements of every output, in the order of memory."""
    own = [{as_loop(subscript) for subscript in output.subscripts} for output in op.outputs]
    loops = [position for position in op.parallel_loops if own and all(position in found for found in own)]
    return by_stride(op.outputs[0], loops) if loops else ()


def point_threads(op: Structured, schedule: GpuSchedule) -> int:
    loops, items = thread_loops(op), schedule.items
    divides = schedule.item_loop in loops and trips_of(op, [schedule.item_loop]) % items == 0
    require_legal(op.op, items == 1 or divides, f"items must divide item_loop, which must be among {list(loops)}")
    require_legal(op.op, items <= MAX_ITEMS, f"a thread can take {MAX_ITEMS} items at most")
    return trips_of(op, loops) // items


def emit_points(kernel: Kernel, emit: Emitter, block: Dim, nest: Nest, schedule: GpuSchedule) -> None:
    op, number = nest.root, block * kernel.threads + kernel.thread
    loops, along, items = thread_loops(op), schedule.item_loop, schedule.items
    counts = [size // items if position == along else size for position, size in zip(loops, extents_of(op, loops))]
    first = dict(zip(loops, delinearize(number, counts)))
    points = [first | {along: first[along] * items + item} for item in range(items)] if items > 1 else [first]

    def body(inner: Emitter) -> None:
        for access, value in compute(kernel, inner, nest, points):
            kernel.store(inner, access, value)

    guarded(emit, overhang(number, point_threads(op, schedule), kernel.threads), body)


def compute(kernel: Kernel, emit: Emitter, nest: Nest, points: Sequence[Point]) -> list[Store]:
    """Runs, in this thread, all the loops that the points leave out."""
    op = nest.root
    loops = [position for position in range(len(op.extents)) if position not in points[0]]
    if any(output.loops - points[0].keys() for output in op.outputs):
        return _through_memory(kernel, emit, op, points, loops)
    unrolled = loops[-1:] if len(points) > 1 and trips_of(op, loops[-1:]) <= MAX_UNROLLED else []
    rolled, count = loops[: len(loops) - len(unrolled)], len(op.outputs)

    def step(inner: Emitter, counters: Sequence[Dim], carried: Values) -> Values:
        read, results = reading_once(kernel, inner), list[SSAValue]()
        for number, point in enumerate(points):
            values = carried[number * count : (number + 1) * count]
            for tap in range(trips_of(op, unrolled)):
                here = {**point, **dict(zip(loops, (*counters, tap)))}
                values = op.evaluate(inner, whole(op, here), read, values)
            results += values
        return results

    initial = [value for point in points for value in start(kernel, emit, nest, whole(op, point))]
    blocking = Blocking(step_terms=trips_of(op, unrolled))
    totals: Values = initial
    if trips_of(op, loops):
        totals = reduction_loops(emit, op, extents_of(op, rolled), step, initial, blocking)
    parts = (totals[number * count : (number + 1) * count] for number in range(len(points)))
    return [x for point, part in zip(points, parts) for x in finish(kernel, emit, nest, whole(op, point), part)]


def _through_memory(
    kernel: Kernel, emit: Emitter, op: Structured, points: Sequence[Point], loops: Sequence[int]
) -> list[Store]:
    """For an op whose steps write different elements, which later steps may read."""

    def step(inner: Emitter, counters: Sequence[Dim], _: Values) -> None:
        for point in points:
            here = whole(op, {**point, **dict(zip(loops, counters))})
            for output, value in zip(op.outputs, op.evaluate(inner, here, partial(kernel.load, inner))):
                kernel.store(inner, output.at(here), value)

    emit.loops(extents_of(op, loops), step)
    return []
