"""A stand-in for ONNX Runtime's `InferenceSession`."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import glow
from glow.support.dtypes import onnx_name
from glow.support.errors import InputError, suggestion
from glow.support.interface import Extent, TensorInfo

if TYPE_CHECKING:
    from glow.sources import Source

PROVIDER = "CPUExecutionProvider"


@dataclass(frozen=True)
class NodeArg:
    """An input or an output, as ONNX Runtime describes one."""

    name: str
    type: str
    """Such as `tensor(float)`."""
    shape: list[Extent]

    @staticmethod
    def of(info: TensorInfo) -> NodeArg:
        type = f"tensor({onnx_name(info.dtype)})"
        type = f"seq({type})" if info.is_sequence else type
        return NodeArg(info.name, f"optional({type})" if info.is_optional else type, list(info.shape))


class InferenceSession:
    """Compiles a model when it is made. Other keywords than ONNX Runtime's go to `glow.compile`.

    Whatever in ONNX Runtime's options could change a result is applied or refused. Whichever providers are asked for,
    the model runs on the CPU.
    """

    def __init__(
        self,
        path_or_bytes: Source,
        sess_options: object = None,
        providers: object = None,
        provider_options: object = None,
        **options: Any,
    ) -> None:
        options.setdefault("threads", getattr(sess_options, "intra_op_num_threads", 0) or None)
        if _is_onnx_runtimes(sess_options, "SessionOptions"):
            path_or_bytes = _with_options(path_or_bytes, sess_options)
        self._executable = glow.compile(path_or_bytes, **options)
        self._positions = {info.name: position for position, info in enumerate(self._executable.outputs)}

    def get_inputs(self) -> list[NodeArg]:
        return [NodeArg.of(info) for info in self._executable.inputs]

    def get_outputs(self) -> list[NodeArg]:
        return [NodeArg.of(info) for info in self._executable.outputs]

    def get_providers(self) -> list[str]:
        return [PROVIDER]

    def run(
        self, output_names: Sequence[str] | None, input_feed: Mapping[str, Any], run_options: object = None
    ) -> list[Any]:
        """The named outputs, or with no names all of them. The whole model runs either way."""
        if isinstance(output_names, str | Mapping):
            raise InputError("the first argument of run is a list of output names, or None")
        for name in output_names or ():
            if name not in self._positions:
                raise InputError(f"the model has no output '{name}'{suggestion(str(name), self._positions)}")
        if _is_onnx_runtimes(run_options, "RunOptions"):
            from glow.session_options import check_run_options

            check_run_options(run_options)
        outputs = self._executable.run(input_feed)
        return [outputs[self._positions[name]] for name in output_names] if output_names else outputs


def _is_onnx_runtimes(options: object, kind: str) -> bool:
    """Whoever has such an object has imported ONNX Runtime, which Glow does not depend on."""
    return options is not None and isinstance(options, getattr(sys.modules.get("onnxruntime"), kind, ()))


def _with_options(source: Source, options: object) -> Source:
    """The source itself if the options leave the model as it is. They name nothing in a model that is not ONNX."""
    from glow.frontends.onnx.reading import load_external_data
    from glow.session_options import apply_session_options
    from glow.sources import onnx_model

    model = onnx_model(source)
    if model is None or not apply_session_options(model, options):
        return source
    if isinstance(source, str | os.PathLike):
        load_external_data(model, Path(source))
    return model
