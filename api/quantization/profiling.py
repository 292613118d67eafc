"""Runs a compiled, instrumented model over samples, and gathers the statistics of its tensors."""

import math
from collections.abc import Iterable
from typing import Any

from xdsl.dialects.builtin import ModuleOp

from glow.compiler import compile
from glow.frontends.onnx.exporter import export_model
from glow.passes.quantization.instrument_tensors import instrument
from glow.passes.quantization.layers import channel_axes
from glow.passes.quantization.profile import Profile, Statistics
from glow.quantization.models import FloatModel
from glow.quantization.samples import Sample
from glow.runtime.executable import Executable
from glow.support.errors import InputError, RunError
from glow.support.progress import Progress


def profile_of(model: FloatModel, samples: Iterable[Sample], progress: Progress) -> Profile:
    module, graph = model.copy()
    axes = channel_axes(graph)
    names = instrument(module, graph)
    executable, count, found = None, 0, dict[str, Statistics]()
    for count, sample in enumerate(samples, 1):
        # Not before the first sample, so that an empty or unfit dataset is refused at once.
        if executable is None and names:
            progress.show("compiling the instrumented model")
            executable = compiled(module)
        progress.show(f"profiling sample {count}")
        for name, array in zip(names, run(executable, sample) if executable else ()):
            if array.size:
                statistics = Statistics.of(array, axes.get(name))
                if math.isnan(statistics.low):
                    raise InputError(f"{sample.name}: the tensor '{name}' holds NaN")
                if not statistics.is_finite and name in sample.feed:
                    raise InputError(f"{sample.name}: input '{name}' holds an infinity")
                found[name] = found[name].merged(statistics) if name in found else statistics
    if names and not found:
        raise InputError("the dataset is empty: its samples have no elements")
    return Profile({name: found.get(name, Statistics(0.0, 0.0)) for name in names}, count, graph.fingerprint)


def compiled(module: ModuleOp) -> Executable:
    return compile(export_model(module), cache=False)


def run(executable: Executable, sample: Sample) -> list[Any]:
    try:
        return executable.run(sample.feed)
    except RunError as error:
        raise RunError(f"{sample.name}: {error}") from None
