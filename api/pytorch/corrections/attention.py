"""Attention."""

import math

import torch
from torch import Tensor

from glow.pytorch.corrections.table import aten, corrects, widened


@corrects(aten.scaled_dot_product_attention.default)
def attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0.0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Tensor:
    """A query that may attend to nothing gives zeros."""
    dtype = query.dtype
    query, key, value = map(widened, (query, key, value))
    if enable_gqa:
        key, value = (x.repeat_interleave(query.shape[-3] // x.shape[-3], -3) for x in (key, value))
    scores = (query @ key.mT) * (1 / math.sqrt(int(query.shape[-1])) if scale is None else scale)
    if is_causal:
        is_future = torch.arange(key.shape[-2]) > torch.arange(query.shape[-2])[:, None]
        scores = scores.masked_fill(is_future, -math.inf)
    if attn_mask is not None:
        if attn_mask.dtype == torch.bool:
            attn_mask = torch.where(attn_mask, 0.0, -math.inf)
        scores = scores + attn_mask.to(scores.dtype)
    weights = scores.softmax(-1)
    result = (torch.dropout(weights, dropout_p, True) if dropout_p else weights) @ value
    if attn_mask is not None:
        result = result.masked_fill((attn_mask == -math.inf).all(-1, keepdim=True), 0)
    return result.to(dtype)
