"""`glow.quantize` and `glow.calibrate`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from glow.frontends.onnx.exporter import export_model
from glow.passes.quantization.calibration import Method
from glow.passes.quantization.profile_file import write_profile
from glow.quantization.models import FloatModel
from glow.quantization.profiling import profile_of
from glow.quantization.request import Mode, Request
from glow.quantization.samples import Data
from glow.support.files import PathLike
from glow.support.inputs import protecting_inputs
from glow.support.progress import Progress

if TYPE_CHECKING:
    import onnx

    from glow.sources import Shapes, Source


def quantize(
    model: Source,
    calibration: Data | None = None,
    *,
    mode: Mode | None = None,
    profile: PathLike | None = None,
    shapes: Shapes | None = None,
    method: Method | None = None,
    percentile: float | None = None,
    activations: Literal["uint8", "int8"] | None = None,
    all_results: bool | None = None,
    per_channel: bool | None = None,
    reduce_range: bool | None = None,
    block_size: int | None = None,
    exclude: Sequence[str] = (),
    exclude_kinds: Sequence[str] = (),
    tolerance: float | None = None,
    validation: Data | None = None,
    metric: Literal["accuracy", "error"] | None = None,
) -> onnx.ModelProto:
    """Quantizes a float model, and returns standard ONNX. Its metadata "glow.quantization" reports what was done.

    Args:
        model: Whatever `glow.compile` takes, up to the onnx stage.
        calibration: Typical inputs: feeds as `Executable.run` takes them, or the path of a dataset.
        mode: "static" (the default with `calibration` or `profile`), "dynamic" (the default without), or only the
            weights: "weights-int8", "weights-int4" or "weights-f16".
        profile: A file that `model-profiler` or `glow.calibrate` wrote, in place of `calibration`.
        shapes: Fixes the shapes of these inputs.
        method: How a tensor's range is chosen: "minmax" (the default), "percentile" or "kl".
        percentile: The share of values that the method "percentile" keeps at each end. By default 99.999.
        activations: Their type: "uint8" (the default, and fastest on x86) or "int8".
        all_results: Whether to quantize the result of every layer, which other runtimes need to use integer kernels.
        per_channel: Whether each output channel's weights have a scale of their own. By default they do.
        reduce_range: Whether weights use 7 bits, so that other runtimes do not saturate on x86 without VNNI.
        block_size: How many weights share a scale, in the modes "weights-int4" (by default 32) and "weights-int8".
        exclude: The names of nodes that stay in float. They may hold `*` and `?`.
        exclude_kinds: Operators that stay in float, such as "Gemm".
        tolerance: The most sensitive layers stay in float until no more than this is lost: 0.01 is one point of
            top-1 accuracy, or a relative error of 1%.
        validation: The data that the tolerance is checked on, by default `calibration`. To give labels, make each
            item a pair of a feed and the classes of its rows.
        metric: What the tolerance bounds. By default "accuracy" if the data has labels, and otherwise "error".
    """
    options: dict[str, object] = {
        "method": method,
        "percentile": percentile,
        "activations": activations,
        "all_results": all_results,
    }
    options |= {"per_channel": per_channel, "reduce_range": reduce_range, "block_size": block_size}
    options |= {"exclude": exclude, "exclude_kinds": exclude_kinds}
    request = Request(mode, calibration, profile, options, tolerance, validation, metric)
    with Progress() as progress:
        return export_model(request.apply(FloatModel.read(model, shapes), progress))


def calibrate(model: Source, calibration: Data, output: PathLike, *, shapes: Shapes | None = None) -> None:
    """Runs a model over typical inputs, and writes the ranges of its tensors to a YAML profile."""
    with protecting_inputs(), Progress() as progress:
        prepared = FloatModel.read(model, shapes)
        write_profile(profile_of(prepared, prepared.samples(calibration), progress), output)
