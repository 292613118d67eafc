"""Decides which ATen operators are translated to ONNX whole, and spells out the others in simpler ones."""

from __future__ import annotations

from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import onnx_ir as ir
import torch
from onnxscript import opset18 as op
from torch._export.utils import _get_decomp_for_cia
from torch.export.exported_program import _override_composite_implicit_decomp
from torch.onnx._internal.exporter._decomp import (
    create_onnx_friendly_decomposition_table,
    get_onnx_implemented_overloads,
)
from torch.onnx._internal.exporter._registration import ONNXRegistry

from glow.pytorch.corrections import CORRECTIONS, resampling
from glow.pytorch.corrections.table import Decomposition, aten

OPSET = 20
COMPOSITES = (
    aten.linear.default,
    aten.matmul.default,
    aten.scaled_dot_product_attention.default,
    aten.lstm.input,
    aten.gru.input,
    aten.bilinear.default,
    aten.grid_sampler.default,
    aten.logdet.default,
    aten.linalg_det.default,
    aten.fake_quantize_per_tensor_affine.default,
    aten.fake_quantize_per_tensor_affine.tensor_qparams,
    aten.fake_quantize_per_channel_affine.default,
    *(operator.vec for operator in resampling.OPERATORS),
)
"""PyTorch would take these apart as it traces, into parts that are slower or have no translation."""
TRANSLATED = (
    *(aten._prelu_kernel, aten.hardsigmoid, aten.hardswish, aten.pixel_shuffle),
    *(aten.tril, aten.triu, aten._unsafe_index, aten._unsafe_index_put, aten.detach, aten.t, aten.transpose),
)
"""These and the core operators are translated whole. PyTorch's decompositions of the rest are closer to eager."""
DECOMPOSED = (
    aten._native_batch_norm_legit_functional.default,
    aten._native_batch_norm_legit.no_stats,
    aten.addmv.default,
    aten.linalg_vector_norm.default,
)
"""The exporter's translations of these differ from eager, and PyTorch does not decompose them by default."""


@cache
def registry() -> ONNXRegistry:
    """The exporter's translations."""
    translations = ONNXRegistry.from_torchlib(OPSET)
    translations.register_op(aten.scalar_tensor.default, _scalar_tensor)
    return translations


def _scalar_tensor(number, dtype: int = -1, layout: str = "", device: str = "", pin_memory: bool = False):  # type: ignore[no-untyped-def]
    """The exporter's rounds every float to 32 bits first."""
    if isinstance(number, float):
        number = op.Constant(value=ir.tensor(number, ir.DataType.DOUBLE))
    return op.Cast(number, to=ir.DataType.FLOAT if dtype == -1 else dtype)


@cache
def decompositions() -> dict[Any, Decomposition]:
    decomposed = {x for x, _ in torch.export.default_decompositions().items() if x.overloadpacket not in TRANSLATED}
    table = create_onnx_friendly_decomposition_table(
        set(get_onnx_implemented_overloads(registry())).difference(decomposed, DECOMPOSED)
    )
    # The tracer takes the composite operators apart by itself.
    return {operator: function for operator, function in table.items() if not operator._can_decompose()} | CORRECTIONS


def keeping_composites() -> AbstractContextManager[None]:
    kept: dict[Any, Decomposition] = dict.fromkeys(COMPOSITES, lambda *arguments, **keywords: NotImplemented)
    context: AbstractContextManager[None] = _override_composite_implicit_decomp(kept | {_INSTANCE_NORM: _instance_norm})
    return context


_INSTANCE_NORM = aten.instance_norm.default
_decomposed_instance_norm = _get_decomp_for_cia(_INSTANCE_NORM)


def _instance_norm(x: Any, weight: Any, bias: Any, running_mean: Any, *rest: Any) -> Any:
    """It is kept whole unless it has running statistics, which it may write to."""
    return NotImplemented if running_mean is None else _decomposed_instance_norm(x, weight, bias, running_mean, *rest)
