"""Gives each thread of a launch its iterations of the `scf.forall` loops inside.

    scf.forall (%i) in (100) { ... } {mapping = [#gpu.thread<x>]}
becomes, for 128 threads,
    gpu.barrier
    %i = gpu.thread_id x
    scf.if (%i < 100) { ... }
    gpu.barrier
"""

import math
from collections.abc import Sequence

from xdsl.ir import Operation

from glow.dialects.emitter import Emitter, Values
from glow.dialects.index import Dim, delinearize
from glow.dialects.rewriting import ops_in
from glow.transforms.base import require, transformation
from glow.transforms.gpu.blocks import greatest_counts, move_body, trip_counts
from glow.transforms.gpu.distribution import distribute_vectors
from glow.transforms.gpu.launches import (
    THREADS_OPERAND,
    at_start,
    barrier,
    conditions_for,
    guarded,
    is_in_forall,
    is_thread_code,
    position,
    threads_of,
)


@transformation("gpu.map_nested_forall_to_threads", on="gpu.launch", ignoring=["warp_size"])
def map_nested_forall_to_threads(launch: Operation, block_dims: Sequence[int] = ()) -> Operation:
    """A thread takes several iterations of a long loop, and all those of a loop within that one.

    What lies outside the loops is distributed first. `eliminate_barriers` removes the barriers that are not needed.
    """
    if block_dims and list(block_dims) != [threads_of(launch), 1, 1]:
        require(list(block_dims[1:]) == [1, 1] and block_dims[0] > 0, "block_dims must be a positive number, then 1, 1")
        require(not is_thread_code(launch), f"it is distributed to {threads_of(launch)} threads already")
        launch.operands[THREADS_OPERAND] = Emitter.at(launch).index(block_dims[0])
    if not is_thread_code(launch):
        distribute_vectors(launch)
    threads = threads_of(launch)
    thread = position(at_start(launch), "gpu.thread_id", threads)
    for loop in reversed([op for op in ops_in(launch) if op.name == "scf.forall"]):
        if is_in_forall(loop):
            _run_in_turn(loop)
        else:
            _deal(loop, thread, threads)
    return launch


def _run_in_turn(loop: Operation) -> None:
    emit, steps = Emitter.at(loop), []
    for count in trip_counts(loop):
        _, emit, step = emit.open_for(0, count, 1)
        steps.append(step)
    move_body(emit, loop, steps)


def _deal(loop: Operation, thread: Dim, threads: int) -> None:
    assert loop.next_op is not None
    emit, after = Emitter.at(loop.next_op), Emitter.at(loop.next_op)
    emit.location = after.location = loop.location
    counts, greatest = trip_counts(loop), greatest_counts(loop)
    barrier(emit)
    number = thread
    if math.prod(greatest) > threads:
        _, emit, first = emit.open_for(0, math.prod(greatest), threads)
        number += first
    steps = delinearize(number, greatest)
    ragged = [(step, count) for step, count in zip(steps[1:], counts[1:]) if not isinstance(count, int)]
    conditions = conditions_for(emit, [(steps[0], counts[0] if math.prod(greatest) else 0), *ragged])

    def body(inner: Emitter) -> Values:
        move_body(inner, loop, steps)
        return ()

    guarded(emit, conditions, body)
    barrier(after)
