"""The engines that Glow is measured against on a GPU. Each is None where it cannot use the device."""

import copy
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch

from zoo import onnxruntime

WARM_UPS = 3
"""Before a graph is captured, libraries must have chosen their kernels and allocated."""
_PROVIDERS = {"cuda": "CUDAExecutionProvider", "cpu": "CPUExecutionProvider"}

Call = Callable[[], object]
"""It may return before the device is done."""


@dataclass(frozen=True)
class Case:
    module: torch.nn.Module
    x: torch.Tensor
    """It lies on the module's device, where the result stays too."""
    path: Path
    """The module in ONNX."""
    tf32: bool


def choose_convolutions(case: Case) -> None:
    """cuDNN times its kernels when it first meets a shape in a layout. Inductor will put the channels last."""
    if case.x.ndim == 4:
        case.module(case.x)
        layout = {"memory_format": torch.channels_last}
        copy.deepcopy(case.module).to(**layout)(case.x.to(**layout))


def eager(case: Case) -> Call:
    return lambda: case.module(case.x)


def cuda_graph(case: Case) -> Call | None:
    """Eager's kernels, without the cost of launching each."""
    if not case.x.is_cuda:
        return None
    stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        for _ in range(WARM_UPS):
            case.module(case.x)
    torch.cuda.current_stream().wait_stream(stream)
    with torch.cuda.graph(graph):
        result = case.module(case.x)
    return lambda: (graph.replay(), result)


def compiled(case: Case) -> Call:
    """With Inductor and CUDA graphs. A rehearsal only traces."""
    torch.compiler.reset()
    options = {"backend": "aot_eager"} if case.x.is_cpu else {"mode": "reduce-overhead"}
    module = torch.compile(case.module, dynamic=False, **options)
    return lambda: module(case.x)


def onnx_runtime(case: Case) -> Call | None:
    device, x = case.x.device.type, case.x
    if (provider := _PROVIDERS.get(device)) not in onnxruntime.get_available_providers():
        return None
    options = {"use_tf32": int(case.tf32)} if device == "cuda" else {}
    session = onnxruntime.InferenceSession(case.path, providers=[(provider, options)])
    # It falls back to the CPU, with only a warning, if the provider's libraries are missing.
    if provider not in session.get_providers():
        return None
    binding, ordinal = session.io_binding(), x.device.index or 0
    binding.bind_input(session.get_inputs()[0].name, device, ordinal, x.cpu().numpy().dtype, x.shape, x.data_ptr())
    binding.bind_output(session.get_outputs()[0].name, device, ordinal)
    return lambda: session.run_with_iobinding(binding)


GPU_PEERS: dict[str, Callable[[Case], Call | None]] = {
    "PyTorch eager": eager,
    "In a CUDA graph": cuda_graph,
    "torch.compile": compiled,
    "ONNX Runtime": onnx_runtime,
}
