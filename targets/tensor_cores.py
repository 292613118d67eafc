"""The instructions by which a warp multiplies small matrices. Each adds to sums of f32."""

from dataclasses import dataclass

from glow.targets.gpu import Gpu

GROUPS, MEMBERS = 8, 4
"""In PTX's manual a warp is 8 groups of 4 threads. A group holds a row of one factor, and a column of the other."""
MMA_ROWS, MMA_COLUMNS = 16, 8


@dataclass(frozen=True)
class Mma:
    """One form of `mma.sync`, for a tile of `MMA_ROWS` by `MMA_COLUMNS` sums."""

    element: str
    """The type of both factors."""
    depth: int
    is_tf32: bool = False
    """Whether it rounds its factors to 11 bits."""

    @property
    def per_word(self) -> int:
        """The members of a group have a word each of either half of the depth."""
        return self.depth // (2 * MEMBERS)


INSTRUCTIONS = (Mma("f16", 16), Mma("f32", 8, is_tf32=True))


def mma_for(gpu: Gpu, left: object, right: object, sums: object) -> Mma | None:
    """For these element types."""
    if not gpu.tensor_cores or left != right or str(sums) != "f32":
        return None
    return next((mma for mma in INSTRUCTIONS if mma.element == str(left) and (gpu.tf32 or not mma.is_tf32)), None)
