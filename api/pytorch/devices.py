"""Runs a model on tensors that lie on a CUDA device, in the order of PyTorch's current stream."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch

from glow.pytorch.tensors import as_array, as_tensor
from glow.runtime.executable import Executable
from glow.runtime.gpu.outputs import on_stream
from glow.targets.backend import CPU
from glow.targets.gpu import CUDA_ARCHITECTURES, capability_of


def _gpu_of(values: Sequence[Any]) -> torch.device | None:
    return next((x.device for x in values if isinstance(x, torch.Tensor) and x.is_cuda), None)


def options_for_device(examples: Sequence[Any]) -> dict[str, str]:
    """The target for the first GPU on which one of them lies, if any does."""
    if (device := _gpu_of(examples)) is None:
        return {}
    known = [arch for arch in CUDA_ARCHITECTURES if capability_of(arch) <= torch.cuda.get_device_capability(device)]
    return {"target": f"cuda{{arch={(known or CUDA_ARCHITECTURES[:1])[-1]} device={device.index} outputs=device}}"}


def run_on_tensors(executable: Executable, tensors: Mapping[str, torch.Tensor]) -> list[torch.Tensor]:
    """A tensor goes through the host unless the model takes it where it is."""
    device = _gpu_of(list(tensors.values()))
    if device is None:
        return _run(executable, tensors)
    with torch.cuda.device(device.index), on_stream(torch.cuda.current_stream(device.index).cuda_stream):
        return _run(executable, tensors)


def _run(executable: Executable, tensors: Mapping[str, torch.Tensor]) -> list[torch.Tensor]:
    feed = {name: _fed(executable, tensor) for name, tensor in tensors.items()}
    return [as_tensor(x) if isinstance(x, np.ndarray) else torch.from_dlpack(x) for x in executable.run(feed)]


def _fed(executable: Executable, tensor: torch.Tensor) -> object:
    if executable.bundle.backend != CPU and executable.takes(shared := _Shared(tensor)):
        return shared
    return as_array(tensor)


class _Shared:
    """A tensor for a run on its own stream. PyTorch's `__dlpack__` takes longer than a small model does."""

    def __init__(self, tensor: torch.Tensor) -> None:
        self._tensor, self._device = tensor, tensor.__dlpack_device__()

    def __dlpack_device__(self) -> object:
        return self._device

    def __dlpack__(self, stream: int | None = None) -> object:
        return torch.to_dlpack(self._tensor.detach().resolve_neg().contiguous())
