"""Operators that move the pixels of an image without changing them."""

from collections.abc import Sequence

from glow.dialects.index import Dim, maximum, minimum
from glow.operators.definitions.shapes import sizes_in
from glow.operators.registry import lowers
from glow.operators.scalars import Scalar
from glow.operators.sizes import as_shape
from glow.operators.tensor import Tensor, generate, require_equal, require_shape
from glow.operators.validation import distinct_axes, require_choice, require_positive, require_rank


def _require_blocks(x: Tensor, blocksize: int, mode: str) -> None:
    require_rank(x, 4)
    require_positive(blocksize=blocksize)
    require_choice("mode", mode, ("DCR", "CRD"))


@lowers("DepthToSpace")
def depth_to_space(x: Tensor, *, blocksize: int, mode: str) -> Tensor:
    _require_blocks(x, blocksize, mode)
    (batch, depth, height, width), area = x.shape, blocksize**2
    require_equal(depth % area, 0, f"cannot divide the channels into blocks of {area}")

    def element(n: Dim, c: Dim, h: Dim, row: Dim, w: Dim, column: Dim) -> Scalar:
        place = row * blocksize + column
        return x[n, place * (depth // area) + c if mode == "DCR" else c * area + place, h, w]

    blocks = generate([batch, depth // area, height, blocksize, width, blocksize], element)
    return blocks.reshape([batch, depth // area, height * blocksize, width * blocksize])


@lowers("SpaceToDepth")
def space_to_depth(x: Tensor, *, blocksize: int, mode: str) -> Tensor:
    _require_blocks(x, blocksize, mode)
    batch, depth, height, width = x.shape
    require_equal(height % blocksize + width % blocksize, 0, f"cannot divide the image into blocks of {blocksize}")
    rows, columns = height // blocksize, width // blocksize
    blocks = x.reshape([batch, depth, rows, blocksize, columns, blocksize])
    order = [0, 3, 5, 1, 2, 4] if mode == "DCR" else [0, 1, 3, 5, 2, 4]
    return blocks.transpose(order).reshape([batch, depth * blocksize**2, rows, columns])


@lowers("CenterCropPad")
def center_crop_pad(x: Tensor, shape: Tensor, *, axes: Sequence[int] | None) -> Tensor:
    changed = distinct_axes(x, axes)
    require_shape(shape, [len(changed)])
    wanted = dict(zip(changed, sizes_in(shape)))
    as_shape(wanted.get(axis, size) for axis, size in enumerate(x.shape))
    for axis, size in wanted.items():
        x = x.slice(axis, maximum(x.shape[axis] - size, 0) // 2, minimum(x.shape[axis], size))
    missing = [wanted.get(axis, size) - size for axis, size in enumerate(x.shape)]
    return x.pad([amount // 2 for amount in missing], [amount - amount // 2 for amount in missing])
