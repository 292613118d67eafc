"""Times each kernel of a model, in place, while the whole model runs."""

from __future__ import annotations

import json
import math
import time
import timeit
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import numpy as np
from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.ir import Operation, SSAValue
from xdsl.passes import ModulePass

from glow.compiler import compile_bundle
from glow.dialects.attributes import get, to_attribute
from glow.dialects.emitter import Emitter, segment_sizes
from glow.dialects.index import bounds, ceildiv
from glow.dialects.locations import describe
from glow.dialects.module import entry_function, functions, interface_of, is_kernel, result_attributes, write_interface
from glow.dialects.rewriting import ops_in, update_signature
from glow.dialects.shapes import LOOPS, loop_ranges
from glow.dialects.structured import Structured
from glow.dialects.types import I64, is_float, tensor_type
from glow.passes.manager.editing import PipelineEdits
from glow.runtime.backends import backends_named
from glow.runtime.executable import Executable
from glow.support.arrays import Array
from glow.support.errors import PipelineError
from glow.support.interface import TensorInfo
from glow.targets.backend import CPU
from glow.targets.machine import Machine

if TYPE_CHECKING:
    from glow.sources import Source

SECONDS, MIN_RUNS = 1.0, 5
SHOWN_CHARACTERS = 70
NO_KERNELS = "there are no kernels to profile: give a model, or IR up to the linalg stage, and optimise"


@dataclass(frozen=True)
class Step:
    """One call of a kernel, or one loop or branch with all the kernels in it."""

    name: str
    nodes: str
    flops: int
    """0 where that depends on sizes that are only known at run time."""
    start: float = 0
    seconds: float = 0


@dataclass(frozen=True)
class Profile:
    steps: Sequence[Step]
    peak: float
    """The FLOP/s that the threads reach on nothing but multiply-adds."""

    def table(self) -> str:
        """The slowest steps come first."""
        total = sum(step.seconds for step in self.steps)
        lines = [f"{'ms':>9} {'share':>6} {'GFLOP/s':>8} {'of peak':>8}  {'kernel':<16} nodes"]
        whole = Step("total", "", sum(step.flops for step in self.steps), seconds=total)
        for step in (*sorted(self.steps, key=lambda step: -step.seconds), whole):
            rate = step.flops / step.seconds
            rates = f"{rate / 1e9:8.1f} {rate / self.peak:8.0%}" if step.flops else " " * 17
            nodes = step.nodes if len(step.nodes) <= SHOWN_CHARACTERS else step.nodes[: SHOWN_CHARACTERS - 3] + "..."
            lines.append(
                f"{step.seconds * 1e3:9.3f} {step.seconds / total:6.1%} {rates}  {step.name:<16} {nodes}".rstrip()
            )
        return "\n".join([*lines, f"measured peak: {self.peak / 1e9:.0f} GFLOP/s"])

    def chrome_trace(self) -> str:
        def event(step: Step) -> dict[str, object]:
            times = {"ts": step.start * 1e6, "dur": step.seconds * 1e6}
            return {
                "name": step.name,
                "ph": "X",
                "pid": 0,
                "tid": 0,
                **times,
                "args": {"nodes": step.nodes, "flops": step.flops},
            }

        return json.dumps({"traceEvents": list(map(event, self.steps))})


def profile(model: Source, inputs: Mapping[str, Array], threads: int, **options: Any) -> Profile:
    """Each step's time is its median over repeated runs. `options` are those of `compile_bundle`."""
    if options.get("pins") or any(backend.name != CPU for backend in backends_named(options.get("target", CPU))):
        raise PipelineError("only a model that runs on the CPU alone can be profiled")
    timer, edits = _TimeKernels(), options.pop("edits", None) or PipelineEdits()
    if options.get("opt_level") == 0:
        raise PipelineError(NO_KERNELS)
    edits = replace(edits, after=[*edits.after, ("order-kernels", timer)])
    bundle = compile_bundle(model, {name: np.shape(array) for name, array in inputs.items()}, edits=edits, **options)
    executable = Executable(bundle, threads)
    executable.run(inputs)
    stamps: list[Array] = []
    start = time.perf_counter()
    while (now := time.perf_counter()) < start + SECONDS or len(stamps) <= MIN_RUNS:
        stamps.append(executable.run(inputs)[-1])
        last_start = now
    # The counter's rate follows from how far it and the clock moved between the starts of the first and the last run.
    seconds = np.array(stamps) - np.array(stamps)[:, :1, :1]
    seconds = seconds * (last_start - start) / (stamps[-1][0, 0] - stamps[0][0, 0])
    starts, lengths = np.median(seconds[..., 0], axis=0), np.median(seconds[..., 1] - seconds[..., 0], axis=0)
    steps = [replace(step, start=float(a), seconds=float(b)) for step, a, b in zip(timer.steps, starts, lengths)]
    assert bundle.machine is not None
    return Profile(steps, threads * measure_peak(bundle.machine))


@dataclass(frozen=True)
class _TimeKernels(ModulePass):
    """Adds an output to the model: the cycle counter before and after each step."""

    name = "time-kernels"

    steps: list[Step] = field(default_factory=list)

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        entry, interface = entry_function(op), interface_of(op)
        kernels = {function.sym_name.data: function for function in functions(op) if is_kernel(function)}
        *ops, terminator = entry.body.blocks[-1].ops
        stamps: list[SSAValue] = []
        for step in ops:
            kernel = kernels.get(get(step, "callee"))
            if step.next_op is not None and (kernel is not None or step.name.startswith("scf.")):
                name, flops = (step.name, 0) if kernel is None else (kernel.sym_name.data, _flops(kernel))
                self.steps.append(Step(name, describe(step.location).replace("node ", ""), flops))
                stamps += [_read_counter(step), _read_counter(step.next_op)]
        if not kernels or not stamps or len(entry.body.blocks) > 1:
            raise PipelineError(NO_KERNELS)
        shape, attributes = (len(self.steps), 2), result_attributes(entry)
        times = Emitter.at(terminator).value("tensor.from_elements", stamps, tensor_type(shape, I64))
        terminator.operands = [*terminator.operands, times]
        entry.properties["res_attrs"] = to_attribute([*attributes, {}])
        update_signature(entry)
        write_interface(
            op, replace(interface, outputs=(*interface.outputs, TensorInfo("cycles", np.dtype("int64"), shape)))
        )


def _read_counter(before: Operation) -> SSAValue:
    intrinsic = {"intrin": StringAttr("llvm.readcyclecounter"), "operandSegmentSizes": segment_sizes(0, 0)}
    return Emitter.at(before).value("llvm.call_intrinsic", (), I64, **intrinsic)


def _flops(kernel: Operation) -> int:
    """Additions, subtractions and multiplications, of integers too in a contraction.

    A body that selects among results does fewer than it lists.
    """
    total = 0
    for op in filter(None, map(Structured.of, ops_in(kernel))):
        if op.mask is not None:
            continue  # A fallback, which seldom runs.
        loop = op.op.parent_op()
        ranges = loop_ranges(loop) if loop is not None and loop.name in LOOPS else []
        repeats = [ceildiv(stop - start, step) for start, stop, step in ranges]
        points = math.prod(bounds(extent)[1] for extent in (*repeats, *op.extents))
        names = [inner.name for inner in op.body.ops if inner.results and is_float(inner.results[0].type)]
        if points < math.inf and op.is_contraction:
            total += int(points) * 2
        elif points < math.inf and not any(inner.name == "linalg.index" for inner in op.body.ops):
            total += int(points) * sum(name in ("arith.addf", "arith.subf", "arith.mulf") for name in names)
    return total


PEAK_STEPS, PEAK_TRIES = 100_000, 4000
"""Many short tries, so that some fall where nothing else is using the core."""
PEAK_SUMS, PEAK_VECTORS = 3, 4
"""Together, enough independent multiply-adds to hide their latency, and few enough for 16 registers."""
PEAK_LOOP = """
!v = vector<{lanes}xf32>
func.func @peak(%a0: !v, %b0: !v, %c0: !v, %factor: f32) -> (!v, !v, !v) {{
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %steps = arith.constant {steps} : index
  %f = vector.broadcast %factor : f32 to !v
  %end:3 = scf.for %i = %zero to %steps step %one iter_args(%a = %a0, %b = %b0, %c = %c0) -> (!v, !v, !v) {{
    %a1 = vector.fma %a, %f, %f : !v
    %b1 = vector.fma %b, %f, %f : !v
    %c1 = vector.fma %c, %f, %f : !v
    scf.yield %a1, %b1, %c1 : !v, !v, !v
  }}
  func.return %end#0, %end#1, %end#2 : !v, !v, !v
}}
"""


def measure_peak(machine: Machine) -> float:
    """One core's FLOP/s on f32."""
    lanes = PEAK_VECTORS * machine.lanes(4)
    with TemporaryDirectory() as folder:
        path = Path(folder) / "peak.mlir"
        path.write_text(PEAK_LOOP.format(lanes=lanes, steps=PEAK_STEPS))
        executable = Executable(compile_bundle(path, cpu=machine.cpu), 1)
    inputs = {info.name: np.full(lanes if info.shape else (), 0.5, np.float32) for info in executable.inputs}
    seconds = min(timeit.repeat(lambda: executable.run(inputs), number=1, repeat=PEAK_TRIES))
    return 2 * PEAK_SUMS * lanes * PEAK_STEPS / seconds
