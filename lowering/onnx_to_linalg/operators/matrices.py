"""Matrix products."""

from glow.dialects.index import Dim
from glow.lowering.onnx_to_linalg.registry import lowers
from glow.lowering.onnx_to_linalg.scalars import Scalar
from glow.lowering.onnx_to_linalg.tensor import Tensor, broadcast_shapes, broadcast_to, reduce, require_equal
from glow.support.errors import ModelError
from glow.support.interface import format_shape


def _mismatch(a: Tensor, b: Tensor) -> str:
    return f"cannot multiply matrices of shapes {format_shape(a.shape)} and {format_shape(b.shape)}"


@lowers("MatMul")
def matmul(a: Tensor, b: Tensor) -> Tensor:
    if a.rank == 0 or b.rank == 0:
        raise ModelError(_mismatch(a, b))
    # A vector has no rows if it comes first, and no columns if it comes second.
    rows, columns = a.shape[-2:-1], b.shape[1:][-1:]
    depth = a.shape[-1]
    require_equal(depth, b.shape[-1 - len(columns)], _mismatch(a, b))
    batch = broadcast_shapes(a.shape[:-2], b.shape[:-2])

    def term(*i: Dim) -> Scalar:
        outer, row, column, k = i[: len(batch)], i[len(batch) :][: len(rows)], i[len(batch) + len(rows) : -1], i[-1]
        left = a.broadcast_at((*outer, *row, k), (*batch, *a.shape[-2:]))
        return left * b.broadcast_at((*outer, k, *column), (*batch, *b.shape[-2:]))

    return reduce((*batch, *rows, *columns), [depth], term)


@lowers("Gemm")
def gemm(a: Tensor, b: Tensor, c: Tensor | None, *, alpha: float, beta: float, transA: int, transB: int) -> Tensor:
    if a.rank != 2 or b.rank != 2:
        raise ModelError(_mismatch(a, b))
    rows, depth = reversed(a.shape) if transA else a.shape
    other_depth, columns = reversed(b.shape) if transB else b.shape
    require_equal(depth, other_depth, _mismatch(a, b))

    def term(m: Dim, n: Dim, k: Dim) -> Scalar:
        return (a[k, m] if transA else a[m, k]) * (b[n, k] if transB else b[k, n])

    bias = None if c is None or beta == 0 else c if beta == 1 else c * beta
    if alpha == 1:
        return reduce((rows, columns), [depth], term, start=0 if bias is None else bias)
    scaled = reduce((rows, columns), [depth], term) * alpha
    return scaled if bias is None else scaled + broadcast_to(bias, scaled.shape)
