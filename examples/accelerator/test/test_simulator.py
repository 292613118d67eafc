import pytest
from glow_systolic.isa import MAGIC, Load, Move, Multiply, Rescale, Store, decode, encode
from glow_systolic.simulator import Simulator

from glow import GlowError

SCRATCHPAD, DRAM = 8192, 4096


def run(*program):
    return Simulator(SCRATCHPAD, DRAM).run(encode(program))


def test_the_encoding():
    code = MAGIC + bytes.fromhex("00 01000000 02000000 01 03000000 01 ffffffff")
    assert encode([Load(1, 2, (3,), (-1,))]) == code and list(decode(code)) == [Load(1, 2, (3,), (-1,))]


@pytest.mark.parametrize(
    ("code", "message"), [(b"ELF", "not code for"), (MAGIC + b"\x09", "unknown opcode 9"), (MAGIC + b"\0\0", "ends in")]
)
def test_damaged_code(code, message):
    with pytest.raises(GlowError, match=message):
        Simulator(SCRATCHPAD, DRAM).run(code)


@pytest.mark.parametrize(
    ("instruction", "message"),
    [
        (Load(SCRATCHPAD - 3, 0, (4,), (1,)), "writes .* outside the 8,192 of the scratchpad"),
        (Load(0, 0, (2, 2), (DRAM - 1, 1)), "reads .* outside the 4,096 of the DRAM"),
        (Load(0, 2, (4,), (-1,)), "reads bytes -1 to 2"),
        (Store(DRAM, 0, (1,), (1,)), "writes .* DRAM"),
        (Store(0, -1, (1,), (1,)), "reads .* scratchpad"),
        (Move(0, DRAM - 1, (2,), (1,), (1,)), "reads .* DRAM"),
        (Multiply(SCRATCHPAD - 15, 0, 0, 2, 2, 2, 0, 1, 0), "writes .* scratchpad"),
        (Rescale(0, 0, SCRATCHPAD - 8, 1, 2, 0, 1), "reads .* scratchpad"),
        (Load(0, 0, (-4, -4), (0, 0)), "malformed"),
        (Load(0, 0, (4, 4), (1,)), "malformed"),
    ],
)
def test_an_access_outside_the_memories_is_refused(instruction, message):
    with pytest.raises(GlowError, match=f"instruction 1 .*{message}"):
        run(Load(SCRATCHPAD - 4, DRAM - 4, (4,), (1,)), instruction)


def test_a_transfer_overlaps_the_array_only_in_another_buffer():
    multiply = Multiply(4096, 0, 1024, 32, 32, 32, 0, 1, 0)
    apart, same = (run(multiply, Load(target, 0, (1024,), (1,))) for target in (2048, 0))
    assert (apart["array_cycles"], apart["dma_cycles"]) == (96, 72)
    assert (apart["cycles"], same["cycles"]) == (96, 96 + 72)
