"""ONNX's standard backend interface. The module itself serves as the backend, as in `onnx.backend.test`.

outputs = glow.onnx_backend.prepare(model).run([array])
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import helper
from onnx.backend.base import BackendRep, namedtupledict

import glow
from glow.dialects.onnx.schemas import pinned_opset
from glow.runtime.executable import Executable
from glow.support.errors import InputError, UnsupportedError

__all__ = ["PreparedModel", "is_compatible", "prepare", "run_model", "run_node", "supports_device"]


class PreparedModel(BackendRep):
    def __init__(self, executable: Executable) -> None:
        self.executable = executable
        self._outputs = namedtupledict("Outputs", [info.name for info in executable.outputs])

    def run(self, inputs: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Takes a list in the graph's order, a dictionary or one array. Outputs are found by position or by name."""
        names = [info.name for info in self.executable.inputs]
        return self._outputs(*self.executable.run(_by_name(names, inputs)))


def _by_name(names: Sequence[str], inputs: Any) -> Mapping[str, Any]:
    if isinstance(inputs, Mapping):
        return inputs
    listed = inputs if isinstance(inputs, list | tuple) else [inputs]
    if len(listed) != len(names):
        raise InputError(f"expected {len(names)} inputs ({', '.join(names)}), not {len(listed)}")
    return dict(zip(names, listed))


def supports_device(device: str) -> bool:
    return device.partition(":")[0].upper() == "CPU"


def is_compatible(model: onnx.ModelProto, device: str = "CPU", **options: Any) -> bool:
    """Only the device is looked at, so that `prepare` gets to say why a model cannot be compiled."""
    return supports_device(device)


def prepare(model: onnx.ModelProto, device: str = "CPU", **options: Any) -> PreparedModel:
    """Compiles the model. The options are those of `glow.compile`."""
    if not supports_device(device):
        raise UnsupportedError(f"the device '{device}' is not supported; use 'CPU'")
    # ONNX's test runner passes each case's tolerances on to the backend.
    return PreparedModel(glow.compile(model, **{k: v for k, v in options.items() if k not in ("rtol", "atol")}))


def run_model(model: onnx.ModelProto, inputs: Any, device: str = "CPU", **options: Any) -> tuple[Any, ...]:
    return prepare(model, device, **options).run(inputs)


def run_node(
    node: onnx.NodeProto,
    inputs: Any,
    device: str = "CPU",
    outputs_info: object = None,
    opset_version: int | None = None,
    **options: Any,
) -> tuple[Any, ...]:
    """Runs one node on arrays. The types of its outputs are inferred, so `outputs_info` is not needed."""
    arrays = {name: np.asarray(x) for name, x in _by_name(list(filter(None, node.input)), inputs).items()}
    graph = helper.make_graph(
        [node],
        node.op_type,
        [
            helper.make_tensor_value_info(n, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
            for n, x in arrays.items()
        ],
        [helper.make_empty_tensor_value_info(name) for name in node.output if name],
    )
    opsets = {node.domain: 1, "": opset_version or pinned_opset()}
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid(*opset) for opset in opsets.items()])
    return run_model(model, arrays, device, **options)
