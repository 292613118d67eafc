"""Executes the chip's code, and counts the cycles that a chip with these timings would take."""

import math
from collections import Counter
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided
from numpy.typing import NDArray

from glow.backend import RunError
from glow_systolic.isa import (
    ARRAY_SIZE,
    DRAM,
    SCRATCHPAD,
    Instruction,
    Ints,
    Load,
    Move,
    Multiply,
    Rescale,
    Store,
    decode,
)

BUS_BYTES = 32
"""What the DMA engine moves in a cycle, if the bytes are next to each other in DRAM."""
DMA_LATENCY = 40
LINE_BYTES = 32
"""The scratchpad knows for each line of this size when it was last read and written."""
SCALING = np.dtype([("bias", "<i4"), ("multiplier", "<f4")])

Array = NDArray[Any]


def transfer_cycles(shape: Ints, strides: Ints) -> int:
    """The engine goes through a box in the order that gives the longest runs of neighbouring bytes."""
    run = 1
    for stride, size in sorted(zip(strides, shape), key=lambda axis: (axis[0], -axis[1])):
        # A stride of 0 reads the same bytes again, which costs the bus no more than reading their neighbours.
        if stride in (0, run):
            run *= size
    return DMA_LATENCY + math.prod(shape) // run * math.ceil(run / BUS_BYTES)


def multiply_cycles(m: int, k: int, n: int) -> int:
    """A block of weights stays in the array while the rows stream through, and the next is shifted in meanwhile."""
    return math.ceil(k / ARRAY_SIZE) * math.ceil(n / ARRAY_SIZE) * max(m, ARRAY_SIZE) + 2 * ARRAY_SIZE


class Simulator:
    def __init__(self, scratchpad_bytes: int, dram_bytes: int) -> None:
        self.scratchpad, self.dram = np.zeros(scratchpad_bytes, np.uint8), np.zeros(dram_bytes, np.uint8)

    def run(self, code: bytes) -> Counter[str]:
        """Gives what it counted."""
        counts: Counter[str] = Counter()
        idle_from = {"dma": 0, "array": 0}
        last_read, last_written = np.zeros((2, math.ceil(self.scratchpad.size / LINE_BYTES)), np.int64)
        for number, instruction in enumerate(decode(code)):
            self._check(number, instruction)
            cycles = self._execute(instruction, counts)
            # Only the DMA engine reaches DRAM, so its order is enough there.
            spans = [span for span in instruction.spans() if span.memory == SCRATCHPAD]
            lines = [slice(span.start // LINE_BYTES, math.ceil(span.end / LINE_BYTES)) for span in spans]
            waits = [last_written[where].max() for where in lines]
            waits += [last_read[where].max() for span, where in zip(spans, lines) if span.is_written]
            end = idle_from[instruction.unit] = int(max([idle_from[instruction.unit], *waits])) + cycles
            for span, where in zip(spans, lines):
                times = last_written if span.is_written else last_read
                times[where] = np.maximum(times[where], end)
            counts.update({"instructions": 1, f"{instruction.unit}_cycles": cycles})
        counts["cycles"] = max(idle_from.values())
        return counts

    def _check(self, number: int, instruction: Instruction) -> None:
        values = vars(instruction)
        sizes = values.get("shape", [values[name] for name in "mkn" if name in values])
        ranks = {len(value) for value in values.values() if isinstance(value, tuple)}
        if min(sizes, default=1) < 1 or len(ranks) > 1:
            raise RunError(f"instruction {number} is malformed: {instruction}")
        for span in instruction.spans():
            size = {DRAM: self.dram, SCRATCHPAD: self.scratchpad}[span.memory].size
            if span.start < 0 or span.end > size:
                access = f"{'writes' if span.is_written else 'reads'} bytes {span.start:,} to {span.end - 1:,}"
                raise RunError(
                    f"instruction {number} {access}, outside the {size:,} of the {span.memory}: {instruction}"
                )

    def _execute(self, instruction: Instruction, counts: Counter[str]) -> int:
        """Gives the cycles for which the instruction's unit is busy."""
        match instruction:
            case Load(target, source, shape, strides):
                self._tile(target, shape)[...] = self._box(source, shape, strides)
                counts["bytes_loaded"] += math.prod(shape)
                return transfer_cycles(shape, strides)
            case Store(target, source, shape, strides):
                self._box(target, shape, strides)[...] = self._tile(source, shape)
                counts["bytes_stored"] += math.prod(shape)
                return transfer_cycles(shape, strides)
            case Move(target, source, shape, target_strides, source_strides):
                self._box(target, shape, target_strides)[...] = self._box(source, shape, source_strides)
                counts["bytes_copied"] += math.prod(shape)
                return transfer_cycles(shape, source_strides) + transfer_cycles(shape, target_strides)
            case Multiply(sums, data, weights, m, k, n, zero, signed, accumulate):
                # These sums are exact in float64, which numpy multiplies far faster than integers.
                rows = self._tile(data, (m, k), "i1" if signed else "u1").astype(np.float64) - zero
                products = (rows @ self._tile(weights, (k, n), "i1").astype(np.float64)).astype(np.int64)
                totals = self._tile(sums, (m, n), "<i4")
                totals[...] = totals + products if accumulate else products
                counts["multiplies"] += m * k * n
                return multiply_cycles(m, k, n)
            case Rescale(codes, sums, scaling, m, n, zero, signed):
                channels, results = (
                    self._tile(scaling, (n,), SCALING),
                    self._tile(codes, (m, n), "i1" if signed else "u1"),
                )
                steps = (self._tile(sums, (m, n), "<i4") + channels["bias"]).astype(np.float32) * channels["multiplier"]
                results[...] = np.clip(np.rint(steps) + zero, np.iinfo(results.dtype).min, np.iinfo(results.dtype).max)
                return m * math.ceil(n / ARRAY_SIZE)
        raise AssertionError(instruction)

    def _tile(self, address: int, shape: Ints, dtype: Any = "u1") -> Array:
        return np.ndarray(shape, dtype, self.scratchpad, address)

    def _box(self, address: int, shape: Ints, strides: Ints) -> Array:
        return as_strided(self.dram[address:], shape, strides)
