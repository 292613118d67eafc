"""Linear attention: a recurrence over the tokens, whose state is one matrix for each head."""

from collections.abc import Iterator
from dataclasses import dataclass

from glow.dialects.index import Dim
from glow.operators.definitions.attention import default_scale, pack_heads, unpack_heads
from glow.operators.definitions.windows import group_of
from glow.operators.loops import loop
from glow.operators.registry import lowers
from glow.operators.scalars import Scalar
from glow.operators.tensor import Tensor, broadcast_to, full, generate, reduce, replaced, require_shape
from glow.operators.updates import with_slice
from glow.operators.validation import require_choice
from glow.support.errors import ModelError


def _token(x: Tensor, time: Dim) -> Tensor:
    return x.slice(1, time, 1).reshape(replaced(x.shape, 1))


def _recorded(history: Tensor, time: Dim, x: Tensor) -> Tensor:
    return with_slice(history, replaced((0,) * history.rank, 1, time), x.reshape(replaced(history.shape, 1, 1)))


def _recalled(state: Tensor, cues: Tensor, heads: Dim) -> Tensor:
    """Multiplies vectors by their heads' matrices. Whichever side has fewer heads shares them."""
    batch, stored, keys, values = state.shape

    def term(n: Dim, h: Dim, v: Dim, k: Dim) -> Scalar:
        return cues[n, group_of(h, heads, cues.shape[1]), k] * state[n, group_of(h, heads, stored), k, v]

    return reduce((batch, heads, values), [keys], term)


@dataclass(frozen=True)
class _Recurrence:
    """Each tensor is (batch, time, heads, width)."""

    keys: Tensor
    values: Tensor
    retention: Tensor | None
    rate: Tensor | None

    def advanced(self, time: Dim, state: Tensor) -> Tensor:
        key, value, heads = _token(self.keys, time), _token(self.values, time), state.shape[1]
        if self.retention is not None:
            state *= _token(self.retention, time).reshape([*state.shape[:3], 1])
        if self.rate is not None:
            value = _token(self.rate, time) * (value - _recalled(state, key, heads))

        def element(n: Dim, h: Dim, k: Dim, v: Dim) -> Scalar:
            return state[n, h, k, v] + key[n, group_of(h, heads, key.shape[1]), k] * value[n, h, v]

        return generate(state.shape, element)


@lowers("LinearAttention", ignoring=("chunk_size",))
def linear_attention(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    past: Tensor | None,
    decay: Tensor | None,
    beta: Tensor | None,
    *,
    kv_num_heads: int,
    q_num_heads: int,
    scale: float,
    update_rule: str,
    v_num_heads: int,
) -> Iterator[Tensor]:
    require_choice("update_rule", update_rule, ("linear", "gated", "delta", "gated_delta"))
    if ("gated" in update_rule, "delta" in update_rule) != (decay is not None, beta is not None):
        raise ModelError(f"needs decay just if its rule is gated and beta just if it is delta, and has '{update_rule}'")
    heads = v_num_heads or kv_num_heads
    q, k, v = map(unpack_heads, (q, k, v), (q_num_heads, kv_num_heads, heads))
    if q_num_heads % kv_num_heads or heads % kv_num_heads or (v_num_heads and q_num_heads != kv_num_heads):
        raise ModelError("needs either the query heads or the value heads to be a multiple of the key heads")
    batch, length, _, width = q.shape
    require_shape(k, [batch, length, None, width])
    require_shape(v, [batch, length, None, None])
    shape = (batch, heads, width, v.shape[3])
    start = full(shape, 0, q.dtype) if past is None else past
    require_shape(start, shape)
    if decay is not None:
        decay = broadcast_to(unpack_heads(decay, heads).math("exp"), (batch, length, heads, width))
    if beta is not None:
        require_shape(beta, [batch, length, None])
        beta = broadcast_to(beta.reshape([*beta.shape, 1]), (batch, length, heads, 1))
    recurrence, readers = _Recurrence(k, v, decay, beta), max(heads, q_num_heads)

    def attend(time: Dim, carried: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
        state = recurrence.advanced(time, carried[0])
        return state, _recorded(carried[1], time, _recalled(state, _token(q, time), readers))

    def remember(time: Dim, carried: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
        state = recurrence.advanced(time, carried[0])
        return state, _recorded(carried[1], time, state)

    present, y = loop(length, (start, full((batch, length, readers, shape[3]), 0, q.dtype)), attend)
    yield pack_heads(y * (scale or default_scale(width, q)))
    yield present
    # The history of states is large and seldom wanted, so it has a loop of its own.
    yield loop(length, (start, full((batch, length, *shape[1:]), 0, q.dtype)), remember)[1]
