"""A stand-in for ONNX Runtime's `InferenceSession`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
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

    Of `sess_options`, only `intra_op_num_threads` counts. Whichever providers are asked for, the model runs on the CPU.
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
        outputs = self._executable.run(input_feed)
        return [outputs[self._positions[name]] for name in output_names] if output_names else outputs
