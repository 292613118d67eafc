"""Matrix products."""

from collections.abc import Sequence

import numpy as np

from glow.frontends.tflite.exporting.operators.reductions import reduce
from glow.frontends.tflite.exporting.operators.shapes import product
from glow.frontends.tflite.exporting.registry import exports
from glow.frontends.tflite.exporting.values import FLOAT32, Value, emit, joined, sizes_of
from glow.support.errors import UnsupportedError

ELLIPSIS_LABELS = "0123456789"


def bias_or_zeros(bias: Value | None, channels: int | None) -> Value:
    """Every layer gets a bias, since LiteRT's integer kernels and its delegates expect one."""
    if channels is None:
        raise UnsupportedError("needs a static number of channels")
    if bias is None:
        return Value.of(np.zeros(channels, FLOAT32), "bias")
    return bias if bias.array is None else Value.of(bias.array, bias.name)


def dense(x: Value, w: Value, bias: Value | None = None) -> Value:
    """`w` has a row for each output."""
    return emit("FULLY_CONNECTED", x, w, bias_or_zeros(bias, w.shape[0]), keep_num_dims=x.rank != 2)


@exports("MatMul")
def matmul(a: Value, b: Value) -> Value:
    if a.rank == 1 or b.rank == 1:
        y = matmul(a.unsqueeze(0) if a.rank == 1 else a, b.unsqueeze(1) if b.rank == 1 else b)
        return y.squeeze(*[-2] * (a.rank == 1), *[-1] * (b.rank == 1))
    if not a.is_float:
        return reduce("SUM", a.unsqueeze(-1) * b.unsqueeze(-3), [-2], keep=False)
    adjoint = b.transpose(*range(b.rank - 2), b.rank - 1, b.rank - 2)
    if b.rank == 2 and b.is_constant:
        # A product over the channels of an image can leave the other axes as they are stored.
        if a.order[-1] == a.rank - 1:
            return dense(a.as_stored(), adjoint).transpose(*a.order)
        return dense(a, adjoint)
    is_adjoint = b.order[-2] == b.rank - 1 and not b.is_constant
    return emit("BATCH_MATMUL", a, adjoint if is_adjoint else b, adj_y=is_adjoint)


@exports("Gemm")
def gemm(a: Value, b: Value, c: Value | None, *, alpha: float, beta: float, transA: int, transB: int) -> Value:
    a = a.transpose(*range(a.rank - 2), a.rank - 1, a.rank - 2) if transA and a.rank > 1 else a
    y = matmul(a, b.transpose(1, 0) if transB else b)
    y = y if alpha == 1 else y * alpha
    if c is None or beta == 0:
        return y
    return y + (c * beta if c.array is None else Value.of(np.asarray(c.array * beta, c.dtype), c.name))


def _labelled(term: str, rank: int) -> str:
    """With a digit for each axis that an ellipsis stands for, aligned at the back."""
    count = rank - len(term.replace("...", ""))
    return term.replace("...", ELLIPSIS_LABELS[len(ELLIPSIS_LABELS) - count :])


def _arranged(x: Value, labels: str, wanted: Sequence[str]) -> Value:
    """Summed over the other labels."""
    x = reduce("SUM", x, [axis for axis, label in enumerate(labels) if label not in wanted], keep=False)
    return x.transpose(*map([label for label in labels if label in wanted].index, wanted))


def _contract(a: Value, left: str, b: Value, right: str, needed: str) -> tuple[Value, str]:
    batch = [label for label in left if label in right and label in needed]
    summed = [label for label in left if label in right and label not in needed]
    rows, columns = (
        [x for x in own if x not in other and x in needed] for own, other in ((left, right), (right, left))
    )
    a, b, start = _arranged(a, left, batch + rows + summed), _arranged(b, right, batch + summed + columns), len(batch)
    kept = sizes_of(a, start, start + len(rows)), sizes_of(b, start + len(summed))
    depth = product(sizes_of(b, start, start + len(summed)))
    y = matmul(
        a.reshape(joined(sizes_of(a, 0, start), product(kept[0]), depth)),
        b.reshape(joined(sizes_of(b, 0, start), depth, product(kept[1]))),
    )
    return y.reshape(joined(sizes_of(y, 0, start), *kept)), "".join(batch + rows + columns)


@exports("Einsum")
def einsum(*operands: Value, equation: str) -> Value:
    given, arrow, result = equation.replace(" ", "").partition("->")
    terms = [_labelled(term, x.rank) for term, x in zip(given.split(","), operands)]
    if any(len(set(term)) < len(term) for term in terms):
        raise UnsupportedError("is not supported with a diagonal")
    every = "".join(terms)
    spread = "".join(sorted(set(every) & set(ELLIPSIS_LABELS)))
    lone = "".join(sorted(label for label in every if label.isalpha() and every.count(label) == 1))
    result = result.replace("...", spread) if arrow else spread + lone
    y, labels = operands[0], terms[0]
    for position in range(1, len(operands)):
        y, labels = _contract(y, labels, operands[position], terms[position], result + "".join(terms[position + 1 :]))
    return _arranged(y, labels, result)
