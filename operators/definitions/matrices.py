"""Matrix products and determinants."""

from collections.abc import Callable

from glow.dialects.index import Dim, product
from glow.operators.definitions.reductions import max_over
from glow.operators.loops import loop
from glow.operators.registry import lowers
from glow.operators.scalars import Operand, Scalar
from glow.operators.tensor import (
    Tensor,
    broadcast_shapes,
    broadcast_to,
    full,
    generate,
    reduce,
    replaced,
    require_equal,
    require_shape,
)
from glow.operators.validation import require_below, require_rank
from glow.support.errors import ModelError
from glow.support.interface import format_shape


def _mismatch(a: Tensor, b: Tensor) -> str:
    return f"cannot multiply matrices of shapes {format_shape(a.shape)} and {format_shape(b.shape)}"


@lowers("MatMul")
def matmul(a: Tensor, b: Tensor) -> Tensor:
    return matrix_product(a, b, 0, lambda element: element)


def matrix_product(a: Tensor, b: Tensor, start: float | Tensor, factor: Callable[[Scalar], Scalar]) -> Tensor:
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
        return factor(left) * factor(b.broadcast_at((*outer, k, *column), (*batch, *b.shape[-2:])))

    return reduce((*batch, *rows, *columns), [depth], term, start=start)


@lowers("Gemm")
def gemm(a: Tensor, b: Tensor, c: Tensor | None, *, alpha: float, beta: float, transA: int, transB: int) -> Tensor:
    if a.rank == 0 or b.rank != 2:
        raise ModelError(_mismatch(a, b))
    summed = a.rank - 2 if transA and a.rank > 1 else a.rank - 1
    depth, columns = reversed(b.shape) if transB else b.shape
    require_equal(a.shape[summed], depth, _mismatch(a, b))
    shape = (*replaced(a.shape, summed), columns)

    def term(*i: Dim) -> Scalar:
        *row, n, k = i
        return a[*row[:summed], k, *row[summed:]] * (b[n, k] if transB else b[k, n])

    bias = None if c is None or beta == 0 else _scaled(c, beta)
    if alpha == 1:
        return reduce(shape, [depth], term, start=0 if bias is None else bias)
    scaled = _scaled(reduce(shape, [depth], term), alpha)
    return scaled if bias is None else scaled + broadcast_to(bias, shape)


def _scaled(x: Tensor, factor: float) -> Tensor:
    if x.is_float or factor.is_integer():
        return x if factor == 1 else x * factor
    return (x.astype("float64") * factor).astype(x.dtype)


@lowers("GroupedMatMul")
def grouped_matmul(x: Tensor, w: Tensor, groups: Tensor, bias: Tensor | None, *, transB: int) -> Tensor:
    require_rank(x, 2)
    rows, depth = x.shape
    require_shape(w, [None, None, depth] if transB else [None, depth, None], _mismatch(x, w))
    require_shape(groups, [rows, None])
    require_below(groups, w.shape[0], "a group index")
    shape = (*groups.shape, w.shape[1 if transB else 2])

    def term(m: Dim, s: Dim, n: Dim, k: Dim) -> Scalar:
        return x[m, k] * (w[groups[m, s], n, k] if transB else w[groups[m, s], k, n])

    if bias is None:
        return reduce(shape, [depth], term)
    require_shape(bias, [w.shape[0], shape[2]])
    return reduce(shape, [depth], term, start=generate(shape, lambda m, s, n: bias[groups[m, s], n]))


@lowers("Det")
def determinant(x: Tensor) -> Tensor:
    """Gaussian elimination with partial pivoting, of all the matrices at once."""
    require_rank(x, 2, or_more=True)
    *batch, order, columns = x.shape
    require_equal(order, columns, f"needs square matrices, not shape {format_shape(x.shape)}")
    count = product(batch)

    def eliminate(k: Dim, state: tuple[Tensor, Tensor]) -> tuple[Tensor, Tensor]:
        a, total = state
        magnitudes = generate([count, order], lambda n, i: (Scalar.of(i) >= k).where(abs(a[n, i, k]), -1))
        largest = max_over(magnitudes, [1])
        best = reduce(
            [count],
            [order],
            lambda n, i: magnitudes[n, i].equals(largest[n, 0]).where(Scalar.of(i), 0),
            Operand.maximum,
        )
        pivots = generate([count], lambda n: a[n, best[n], k])

        def reduced(n: Dim, i: Dim, j: Dim) -> Scalar:
            """Row `k` moves to the place of the pivot's row. The rows up to `k` are not read again."""
            row = best[n].equals(i).where(Scalar.of(k), i)
            return a[n, row, j] - pivots[n].equals(0).where(0, a[n, row, k] / pivots[n]) * a[n, best[n], j]

        # Where the column has a NaN, so does `largest`, whichever row was chosen.
        signed = (pivots < 0).equals(best.equals(k)).where(-largest.reshape([count]), largest.reshape([count]))
        return generate(a.shape, reduced), total * signed

    return loop(order, (x.reshape([count, order, order]), full([count], 1, x.dtype)), eliminate)[1].reshape(batch)
