"""The chip's instructions, and their encoding.

The chip has two memories, DRAM and a scratchpad, and two units. The DMA engine copies boxes of bytes, with any strides
in DRAM and packed in the scratchpad. The array computes on the scratchpad alone. Each unit runs its own instructions in
order, and an instruction waits only for earlier ones that use the same part of the scratchpad.

An instruction is a byte with its opcode, and then its fields in order. A number is a little-endian int32, and a list is
a byte with its length and then its numbers.
"""

import math
import struct
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from typing import Any, ClassVar

from glow.backend import RunError

MAGIC = b"SYS1"
"""Code starts with this, which names the version of the encoding."""
ARRAY_SIZE = 32
"""The array has this many rows and columns of multipliers."""
DRAM, SCRATCHPAD = "DRAM", "scratchpad"
SUM_BYTES = 4
SCALING_BYTES = 8
"""For each channel: an int32 bias, then a float32 multiplier."""

Ints = tuple[int, ...]


@dataclass(frozen=True)
class Span:
    """The bytes that an instruction may touch, from `start` up to `end`."""

    memory: str
    start: int
    end: int
    is_written: bool = False

    def conflicts_with(self, other: "Span") -> bool:
        overlaps = self.memory == other.memory and self.start < other.end and other.start < self.end
        return overlaps and (self.is_written or other.is_written)


def _packed(start: int, size: int, is_written: bool = False) -> Span:
    return Span(SCRATCHPAD, start, start + size, is_written)


def _strided(start: int, shape: Ints, strides: Ints, is_written: bool = False) -> Span:
    reaches = [(size - 1) * stride for size, stride in zip(shape, strides)]
    return Span(DRAM, start + sum(min(x, 0) for x in reaches), start + sum(max(x, 0) for x in reaches) + 1, is_written)


@dataclass(frozen=True)
class Instruction:
    unit: ClassVar[str] = "dma"

    def spans(self) -> list[Span]:
        raise NotImplementedError


@dataclass(frozen=True)
class Load(Instruction):
    """From DRAM to the scratchpad. A box is in bytes, so wider elements have an axis of their own."""

    target: int
    source: int
    shape: Ints
    strides: Ints

    def spans(self) -> list[Span]:
        return [_packed(self.target, math.prod(self.shape), True), _strided(self.source, self.shape, self.strides)]


@dataclass(frozen=True)
class Store(Instruction):
    """From the scratchpad to DRAM."""

    target: int
    source: int
    shape: Ints
    strides: Ints

    def spans(self) -> list[Span]:
        return [_strided(self.target, self.shape, self.strides, True), _packed(self.source, math.prod(self.shape))]


@dataclass(frozen=True)
class Move(Instruction):
    """Within DRAM. With source strides of 0, it fills."""

    target: int
    source: int
    shape: Ints
    target_strides: Ints
    source_strides: Ints

    def spans(self) -> list[Span]:
        target = _strided(self.target, self.shape, self.target_strides, True)
        return [target, _strided(self.source, self.shape, self.source_strides)]


@dataclass(frozen=True)
class Multiply(Instruction):
    """sums[m, n] = (data[m, k] - zero) @ weights[k, n], added to the old sums with `accumulate`.

    The sums are int32, the weights int8, and the data int8 or uint8 as `signed` says.
    """

    unit = "array"

    sums: int
    data: int
    weights: int
    m: int
    k: int
    n: int
    zero: int
    signed: int
    accumulate: int

    def spans(self) -> list[Span]:
        sums = _packed(self.sums, SUM_BYTES * self.m * self.n, True)
        return [sums, _packed(self.data, self.m * self.k), _packed(self.weights, self.k * self.n)]


@dataclass(frozen=True)
class Rescale(Instruction):
    """codes[m, n] = round((sums[m, n] + bias[n]) * multiplier[n]) + zero, with ties to even, and saturated."""

    unit = "array"

    codes: int
    sums: int
    scaling: int
    m: int
    n: int
    zero: int
    signed: int

    def spans(self) -> list[Span]:
        codes, sums = _packed(self.codes, self.m * self.n, True), _packed(self.sums, SUM_BYTES * self.m * self.n)
        return [codes, sums, _packed(self.scaling, SCALING_BYTES * self.n)]


INSTRUCTIONS: tuple[type[Instruction], ...] = (Load, Store, Move, Multiply, Rescale)
"""In the order of their opcodes."""


def encode(program: Iterable[Instruction]) -> bytes:
    code = bytearray(MAGIC)
    for instruction in program:
        code.append(INSTRUCTIONS.index(type(instruction)))
        for value in vars(instruction).values():
            is_list = isinstance(value, tuple)
            code += struct.pack(f"<B{len(value)}i", len(value), *value) if is_list else struct.pack("<i", value)
    return bytes(code)


def decode(code: bytes) -> Iterator[Instruction]:
    if not code.startswith(MAGIC):
        raise RunError("this is not code for the systolic chip, or not for this version of it")
    position = len(MAGIC)

    def take(layout: str) -> tuple[Any, ...]:
        nonlocal position
        position += struct.calcsize(layout)
        if position > len(code):
            raise RunError("the code ends in the middle of an instruction")
        return struct.unpack_from(layout, code, position - struct.calcsize(layout))

    while position < len(code):
        if (opcode := take("B")[0]) >= len(INSTRUCTIONS):
            raise RunError(f"byte {position - 1} of the code is the unknown opcode {opcode}")
        kind = INSTRUCTIONS[opcode]
        yield kind(*(take("<i")[0] if field.type is int else take(f"<{take('B')[0]}i") for field in fields(kind)))
