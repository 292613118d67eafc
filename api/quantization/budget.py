"""Keeps the most sensitive layers in float, until the quantized model is within a tolerance of the float one."""

import bisect
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp

from glow.passes.quantization.base import QuantizationPass
from glow.quantization.metrics import Metric, relative_error
from glow.quantization.models import FloatModel
from glow.quantization.profiling import compiled, run
from glow.quantization.samples import Samples
from glow.quantization.switches import SwitchedModel
from glow.support.progress import Progress

RANKING_SAMPLES = 16
"""Each layer costs a run on each of these. The tolerance itself is checked on all the samples."""


@dataclass(frozen=True)
class Outcome:
    module: ModuleOp
    report: str
    """Which layers stayed in float, and why."""


def within_budget(
    model: FloatModel,
    step: QuantizationPass,
    samples: Samples,
    metric_name: str | None,
    tolerance: float,
    progress: Progress,
) -> Outcome:
    progress.show("running the float model")
    reference = compiled(model.module)
    expected = [run(reference, sample) for sample in samples]
    metric = Metric.chosen(metric_name, [sample.label for sample in samples], expected)

    def attempt(kept: Collection[str]) -> tuple[ModuleOp, float]:
        progress.show(f"measuring with {len(kept)} layers in float")
        module = model.quantized(step, kept)
        executable = compiled(module)
        return module, metric.loss(run(executable, sample) for sample in samples)

    module, first_loss = attempt(())
    budget = f"Tolerance: {metric.describe(tolerance)}, on {len(expected)} samples."
    if first_loss <= tolerance:
        return Outcome(module, f"{budget}\nIt is met with no layer kept in float: {metric.describe(first_loss)}.")

    progress.show("compiling a model with a switch for each layer")
    switched = SwitchedModel.of(model, step)
    chosen = range(0, len(expected), -(-len(expected) // RANKING_SAMPLES))
    few = [sample for number, sample in enumerate(samples) if number in chosen]
    alone = {}
    for number, name in enumerate(switched.layers, 1):
        progress.show(f"quantizing layer {number} of {len(switched.layers)} alone")
        alone[name] = relative_error((switched.run(sample, {name}) for sample in few), [expected[n] for n in chosen])
    ranked = sorted(alone, key=lambda name: -alone[name])

    def seems_enough(count: int) -> bool:
        progress.show(f"estimating with {count} layers in float")
        return metric.loss(switched.run(sample, ranked[count:]) for sample in samples) <= tolerance

    # The switches leave out the rounding of tensors between layers, so the real model has the last word.
    count, stride = bisect.bisect_left(range(len(ranked)), True, min(1, len(ranked)), key=seems_enough), 1
    while True:
        module, loss = attempt(ranked[:count])
        if loss <= tolerance or count == len(ranked):
            break
        count, stride = min(count + stride, len(ranked)), 2 * stride
    lines = [
        budget,
        f"With every layer quantized: {metric.describe(first_loss)}.",
        f"With {count} of {len(ranked)} layers kept in float: {metric.describe(loss)}.",
        *_reasons(model, ranked[:count], alone),
    ]
    return Outcome(module, "\n".join(lines))


def _reasons(model: FloatModel, kept: Sequence[str], alone: dict[str, float]) -> list[str]:
    kinds = {name: op.name.removeprefix("onnx.") for op, name in model.graph.nodes.items()}
    total = sum(min(error, 1) ** 2 for error in alone.values()) or 1
    return [
        f"  {name} ({kinds[name]}): quantized alone, it gives a relative error of {alone[name]:.3g}, "
        f"which is {min(alone[name], 1) ** 2 / total:.0%} of the noise of all layers"
        for name in kept
    ]
