"""The instructions by which a warp multiplies small matrices."""

from dataclasses import dataclass

from glow.targets.gpu import Gpu

GROUPS, MEMBERS = 8, 4
"""In PTX's manual a warp is 8 groups of 4 threads. A group holds a row of one factor, and a column of the other."""
MMA_ROWS, MMA_COLUMNS = 16, 8
PAIR, RUNS = 2, (2, 4, 8)
"""An instruction leaves a thread a pair of neighbouring sums. Interleaved ones can leave it these runs."""
SPLIT_TERMS = 32
"""A tensor core may round its sums towards zero. So where it stands in for f32, it adds no more terms than these."""


@dataclass(frozen=True)
class Mma:
    """One form of `mma.sync`, for a tile of `MMA_ROWS` by `MMA_COLUMNS` sums."""

    element: str
    """The type of both factors. An f32 counts as tf32, which has 11 bits."""
    depth: int
    sums: str = "f32"
    is_split: bool = False
    """Whether factors of f32 are cut into two parts of that type, which takes three instructions."""


EXACT = (Mma("f16", 16), Mma("bf16", 16), Mma("i8", 32, "i32"))
TF32 = Mma("f32", 8)
THREE_TF32, THREE_BF16 = Mma("f32", 8, is_split=True), Mma("bf16", 16, is_split=True)


def mma_for(gpu: Gpu, left: object, right: object, sums: object) -> Mma | None:
    """For these element types. Integers are signed."""
    if not gpu.tensor_cores or str(left) != str(right):
        return None
    if str(left) != "f32" or str(sums) != "f32":
        return next((mma for mma in EXACT if (mma.element, mma.sums) == (str(left), str(sums))), None)
    if gpu.tf32:
        return TF32
    return THREE_TF32 if gpu.precision == "f32" else THREE_BF16


def why_no_mma(gpu: Gpu) -> str:
    if not gpu.tensor_cores:
        return f"tensor cores need sm_80 or later, and the target is {gpu.arch}"
    return "tensor cores need two factors of one type: f32, f16, bf16 or signed i8"
