"""Tensors as arrays and arrays as tensors, over the same memory."""

import numpy as np
import torch

from glow.support.arrays import Array
from glow.support.dtypes import dtype_named
from glow.support.errors import InputError

_SAME_SIZE = {1: "uint8", 2: "int16"}
"""Types that numpy lacks cross over as integers."""


def require_dense(tensor: torch.Tensor, name: str) -> None:
    if not tensor.is_cpu or tensor.layout != torch.strided or tensor.is_quantized or tensor.is_complex():
        kind = f"{tensor.dtype}, {tensor.layout}, on {tensor.device}"
        raise InputError(f"'{name}' must be a dense tensor of real numbers on the CPU, and it is {kind}")


def as_array(tensor: torch.Tensor) -> Array:
    """Through DLPack, since `Tensor.numpy` would forbid resizing the tensor ever after."""
    tensor = tensor.detach().resolve_neg()
    if (dtype := dtype_named(str(tensor.dtype).removeprefix("torch."))).type.__module__ == "numpy":
        return np.from_dlpack(tensor)
    return np.from_dlpack(tensor.view(getattr(torch, _SAME_SIZE[tensor.itemsize]))).view(dtype)


def as_tensor(array: Array) -> torch.Tensor:
    if array.dtype.type.__module__ == "numpy":
        return torch.from_numpy(array)
    return torch.from_numpy(array.view(_SAME_SIZE[array.itemsize])).view(getattr(torch, array.dtype.name))
