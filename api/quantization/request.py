"""What a user asked of the quantizer, from Python or from a command."""

from __future__ import annotations

import dataclasses
import math
import os
import typing
from collections.abc import Collection
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Literal

from glow.dialects.model_info import read_model_info, write_model_info
from glow.passes.quantization.base import QuantizationPass
from glow.passes.quantization.compress_weights import CompressWeights
from glow.passes.quantization.errors import QuantizationError
from glow.passes.quantization.layers import layers_of
from glow.passes.quantization.profile_file import read_profile
from glow.passes.quantization.quantize_dynamic import QuantizeDynamic
from glow.passes.quantization.quantize_static import QuantizeStatic
from glow.quantization.budget import within_budget
from glow.quantization.metrics import METRICS
from glow.quantization.models import FloatModel
from glow.quantization.profiling import profile_of
from glow.quantization.samples import Data
from glow.support.errors import suggestion
from glow.support.files import PathLike
from glow.support.progress import Progress

if TYPE_CHECKING:
    from xdsl.dialects.builtin import ModuleOp


Mode = Literal["static", "dynamic", "weights-int8", "weights-int4", "weights-f16"]

REPORT_KEY = "glow.quantization"
"""In the metadata of a quantized model."""


@dataclasses.dataclass(frozen=True)
class Request:
    """The arguments of `quantize`. Those that would have no effect are refused."""

    given_mode: Mode | None
    calibration: Data | None
    profile: PathLike | None
    options: dict[str, Any]
    """Those of the mode's pass. None stands for its default."""
    tolerance: float | None
    validation: Data | None
    metric: str | None

    def __post_init__(self) -> None:
        _require_among("mode", self.mode, typing.get_args(Mode))
        _require_among("metric", self.metric or METRICS[0], METRICS)
        has_data, has_budget = self.calibration is not None, self.tolerance is not None
        if has_budget and not (isinstance(self.tolerance, Real) and 0 <= self.tolerance < math.inf):
            raise QuantizationError(f"the tolerance must be a number of 0 or more, not {self.tolerance!r}")
        if self.profile is not None and not isinstance(self.profile, str | os.PathLike):
            raise QuantizationError(f"the profile must be a path, not a {type(self.profile).__name__}")
        if self.mode == "static" and not has_data and self.profile is None:
            raise QuantizationError("the mode 'static' needs calibration data or a profile")
        if self.mode != "static" and self.profile is not None:
            raise QuantizationError(f"the mode '{self.mode}' takes no profile")
        if has_budget and not has_data and self.validation is None:
            raise QuantizationError("a tolerance needs data to be checked on")
        if not has_budget and (self.validation is not None or self.metric is not None):
            raise QuantizationError("validation data and a metric only serve a tolerance, and none is given")
        if has_data and self.profile is not None and (not has_budget or self.validation is not None):
            raise QuantizationError("give calibration data or a profile, but not both")
        self.step()

    @property
    def mode(self) -> Mode:
        default: Mode = "dynamic" if self.calibration is None and self.profile is None else "static"
        return default if self.given_mode is None else self.given_mode

    def step(self) -> QuantizationPass:
        kind = {"static": QuantizeStatic, "dynamic": QuantizeDynamic}.get(self.mode, CompressWeights)
        types = typing.get_type_hints(kind)
        given = {name: value for name, value in self.options.items() if value is not None}
        if "percentile" in given and given.setdefault("method", "percentile") != "percentile":
            raise QuantizationError(f"the method {given['method']!r} takes no percentile")
        for name, value in given.items():
            if name not in types:
                raise QuantizationError(f"the mode '{self.mode}' has no option '{name}'")
            given[name] = _checked(name, value, types[name])
        if kind is CompressWeights:
            given["type"] = self.mode.removeprefix("weights-")
        step: QuantizationPass = kind(**given)
        return step

    def apply(self, model: FloatModel, progress: Progress) -> ModuleOp:
        step = self.step()
        layers = {layer.op for layer in layers_of(model.graph)}
        excluded = layers & step.excluded(model.graph)
        is_judge = self.tolerance is not None and self.validation is None
        samples = None if self.calibration is None else model.samples(self.calibration, is_judge)
        if isinstance(step, QuantizeStatic):
            profile = read_profile(self.profile) if self.profile else profile_of(model, samples or (), progress)
            step = dataclasses.replace(step, profile=profile)
        lines = [f"Mode: {self.mode}. Layers with float weights: {len(layers)}, of which {len(excluded)} are excluded."]
        if self.tolerance is None:
            progress.show("quantizing")
            module = model.quantized(step)
        else:
            judges = samples if self.validation is None else model.samples(self.validation, is_reread=True)
            assert judges is not None
            outcome = within_budget(model, step, judges, self.metric, self.tolerance, progress)
            module, lines = outcome.module, [*lines, outcome.report]
        info = read_model_info(module)
        write_model_info(module, dataclasses.replace(info, metadata={**info.metadata, REPORT_KEY: "\n".join(lines)}))
        return module


def _require_among(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        hint = suggestion(str(value).lower(), choices)
        raise QuantizationError(f"the {name} must be one of {', '.join(choices)}, not {value!r}{hint}")


def _checked(name: str, value: Any, type: Any) -> Any:
    if typing.get_origin(type) is Literal:
        _require_among(name, value, typing.get_args(type))
        return value
    if typing.get_origin(type) is tuple:
        items = [value] if isinstance(value, str) else value
        if not isinstance(items, Collection) or not all(isinstance(item, str) for item in items):
            raise QuantizationError(f"{name} must be a list of strings, not {value!r}")
        return tuple(items)
    if not isinstance(value, Real if type is float else Integral):
        expected = {bool: "True or False", int: "a whole number", float: "a number"}[type]
        raise QuantizationError(f"{name} must be {expected}, not {value!r}")
    return type(value)
