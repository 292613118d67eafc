"""How large a tile each machine's registers can hold, so that no inner loop spills."""

from glow.targets.machine import Machine

INTEGER_TILE = (2, 2)
"""The vectors and rows of a tile on Cortex-M, where sums, operands and pointers share 14 general registers."""


def _holds_sums_in_general_registers(machine: Machine, is_float: bool) -> bool:
    return machine.is_microcontroller and not (is_float and machine.has_fma)


def contraction_rows(machine: Machine, vectors: int, is_float: bool) -> int:
    """The most rows of sums that fit beside a row of weights, for a tile of that many vectors. 0 if none does."""
    if "dsp" in machine.features and not is_float:
        # Each word of four codes is widened into two registers, which leaves none for a second row.
        return 1 if vectors in (1, 2, 4) else 0
    if _holds_sums_in_general_registers(machine, is_float):
        return INTEGER_TILE[1] if vectors <= INTEGER_TILE[0] else 0
    if machine.is_microcontroller:
        # Each row may need a pointer, and there are few registers for those.
        return min((machine.registers - 4) // vectors - 1, 4)
    if machine.groups_registers:
        return min(machine.registers // vectors - 2, 8) if vectors.bit_count() == 1 else 0
    if machine.multiplies_by_lane:
        # Each row's factor is loaded into a register of its own, a few instructions before its use.
        return min((machine.registers - 6) // vectors - 1, 8)
    # One register holds the broadcast factor, and without a fused multiply-add another holds the product.
    return (machine.registers - (1 if machine.has_fma else 2)) // vectors - 1


def window_tile(machine: Machine, is_float: bool) -> tuple[int, int]:
    """For pooling and depthwise convolution: the vectors and the most rows, whose shared inputs stay loaded too."""
    if _holds_sums_in_general_registers(machine, is_float):
        return INTEGER_TILE[0], 1
    if machine.groups_registers:
        return 1, 4
    return 2, min(machine.registers // 4, 8 if machine.architecture == "x86_64" else 4)


def elementwise_vectors(machine: Machine) -> int:
    """The most to work on at once. A polynomial needs several registers for each, and some for its coefficients."""
    return 4 if machine.architecture == "x86_64" else 1 if machine.is_microcontroller else 2


def unrolls_contractions(machine: Machine) -> bool:
    """Where arithmetic takes no operand from memory, LLVM loads those of all the unrolled steps first, and spills."""
    return machine.architecture in ("x86_64", "wasm32")


def has_small_tiles(machine: Machine) -> bool:
    """With AVX2's 16 registers, a step has too few multiply-adds to hide the counters and the prefetch of its loop."""
    return "avx2" in machine.features and "avx512f" not in machine.features


def winograd_tiles(machine: Machine) -> tuple[int, ...]:
    """The sizes of output tile that are worth it. A transform holds (size + 2)^2 vectors, and its weights grow so."""
    if machine.architecture == "x86_64":
        # There any instruction can take an operand from the stack.
        return 2, 4
    # RISC-V's vector loads take no offset, so a transform would need 32 pointers. Elsewhere weights have to be small.
    return (2,) if machine.architecture == "aarch64" else ()
