"""DequantizePacked, which decodes the blocks of GGUF's quantization formats. A decoder gives a block's element `j`."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from glow.dialects.index import Dim
from glow.operators.registry import lowers
from glow.operators.scalars import FLOAT32, Scalar
from glow.operators.tensor import Tensor, constant, generate, require_shape
from glow.support.dtypes import dtype_numbered
from glow.support.errors import ModelError, UnsupportedError

_NONLINEAR_LEVELS = np.array([-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113], FLOAT32)
"""What the codes of the IQ4 formats stand for."""


@dataclass(frozen=True)
class _Block:
    data: Tensor
    start: Dim
    levels: Tensor

    def byte(self, offset: Dim) -> Scalar:
        return self.data[self.start + offset].astype("int32")

    def signed(self, offset: Dim) -> Scalar:
        return self.data[self.start + offset].astype("int8").astype(FLOAT32)

    def half(self, offset: int) -> Scalar:
        return (self.byte(offset) | self.byte(offset + 1) << 8).astype("uint16").bitcast("float16").widened()

    def single(self, offset: int) -> Scalar:
        return sum((self.byte(offset + k) << 8 * k for k in range(1, 4)), self.byte(offset)).bitcast(FLOAT32)

    def code(self, offset: Dim, bits: int, run: int, j: Dim) -> Scalar:
        """Codes fill the low bits of a run of bytes, then the next bits of the same run, and so on."""
        planes = 8 // bits
        byte = self.byte(offset + j // (run * planes) * run + j % run)
        return byte >> Scalar.of(j // run % planes * bits, "int32") & (1 << bits) - 1

    def doubled_fp4(self, offset: Dim, run: int, j: Dim) -> Scalar:
        return self.code(offset, 4, run, j).astype("uint4").bitcast("float4_e2m1fn").widened() * 2


def _times(scale: Scalar, code: Scalar) -> Scalar:
    return scale * code.astype(FLOAT32)


def _five_bits(block: _Block, offset: int, j: Dim) -> Scalar:
    return block.code(offset + 4, 4, 16, j) | block.code(offset, 1, 1, j) << 4


def _q2_k(block: _Block, j: Dim) -> Scalar:
    scales = block.byte(j // 16)
    return _times(_times(block.half(80), scales & 15), block.code(16, 2, 32, j)) - _times(block.half(82), scales >> 4)


def _q3_k(block: _Block, j: Dim) -> Scalar:
    scale = block.code(96, 4, 8, j // 16) | block.code(104, 2, 4, j // 16) << 4
    code = block.code(32, 2, 32, j) | block.code(0, 1, 32, j) << 2
    return _times(_times(block.half(108), scale - 32), code - 4)


def _q4_k(block: _Block, j: Dim, has_fifth_bit: bool = False) -> Scalar:
    def six_bits(which: int) -> Scalar:
        """The first four groups have a byte each. The others have its top two bits, and half of another byte."""
        own = block.byte(4 + 4 * which + j // 32 % 4)
        rest = block.byte(12 + j // 32 % 4) >> 4 * which & 15
        return (Scalar.of(j) < 128).where(own & 63, own >> 6 << 4 | rest)

    code = block.code(48, 4, 32, j) | block.code(16, 1, 32, j) << 4 if has_fifth_bit else block.code(16, 4, 32, j)
    return _times(_times(block.half(0), six_bits(0)), code) - _times(block.half(2), six_bits(1))


def _q6_k(block: _Block, j: Dim) -> Scalar:
    code = block.code(0, 4, 64, j) | block.code(128, 2, 32, j) << 4
    return _times(block.half(208) * block.signed(192 + j // 16), code - 32)


def _iq4_xs(block: _Block, j: Dim) -> Scalar:
    scale = block.code(4, 4, 1, j // 32) | block.code(2, 2, 1, j // 32) << 4
    return _times(block.half(0), scale - 32) * block.levels[block.code(8, 4, 16, j)]


def _tq1_0(block: _Block, j: Dim) -> Scalar:
    """A byte is a fraction in base 3. Runs of 32, 16 and 4 bytes hold the elements from 0, 160 and 240 on."""

    def shifted(first: int, offset: int, run: int) -> Scalar:
        byte, digit = block.byte(offset + j % run), Scalar.of(j // run - first // run)
        for power in range(4):
            byte = (digit > power).where(byte * 3, byte)
        return byte

    position = Scalar.of(j)
    fraction = (position < 160).where(
        shifted(0, 0, 32), (position < 240).where(shifted(160, 32, 16), shifted(240, 48, 4))
    )
    return _times(block.half(52), ((fraction & 255) * 3 >> 8) - 1)


def _mxfp4(block: _Block, j: Dim) -> Scalar:
    """The scale is 2 to the power of its byte less 128, which for the lowest two is subnormal."""
    exponent = block.byte(0)
    scale = (exponent < 2).where(exponent + 1 << 21, exponent - 1 << 23).bitcast(FLOAT32)
    return scale * block.doubled_fp4(1, 16, j)


def _nvfp4(block: _Block, j: Dim) -> Scalar:
    scale = (block.byte(j // 16) & 127).astype("uint8").bitcast("float8_e4m3fn").widened()
    return scale.equals(scale).where(scale / 2, 0) * block.doubled_fp4(4, 8, j)


_FORMATS: dict[str, tuple[int, int, Callable[[_Block, Dim], Scalar]]] = {
    "q1_0": (128, 18, lambda b, j: _times(b.half(0), b.code(2, 1, 1, j) * 2 - 1)),
    "q2_0": (64, 18, lambda b, j: _times(b.half(0), b.code(2, 2, 1, j) - 1)),
    "q4_0": (32, 18, lambda b, j: _times(b.half(0), b.code(2, 4, 16, j) - 8)),
    "q4_1": (32, 20, lambda b, j: _times(b.half(0), b.code(4, 4, 16, j)) + b.half(2)),
    "q5_0": (32, 22, lambda b, j: _times(b.half(0), _five_bits(b, 2, j) - 16)),
    "q5_1": (32, 24, lambda b, j: _times(b.half(0), _five_bits(b, 4, j)) + b.half(2)),
    "q8_0": (32, 34, lambda b, j: b.half(0) * b.signed(2 + j)),
    "q8_1": (32, 36, lambda b, j: b.half(0) * b.signed(4 + j)),
    "q2_k": (256, 84, _q2_k),
    "q3_k": (256, 110, _q3_k),
    "q4_k": (256, 144, _q4_k),
    "q5_k": (256, 176, partial(_q4_k, has_fifth_bit=True)),
    "q6_k": (256, 210, _q6_k),
    "q8_k": (256, 292, lambda b, j: b.single(0) * b.signed(4 + j)),
    "iq4_nl": (32, 18, lambda b, j: b.half(0) * b.levels[b.code(2, 4, 16, j)]),
    "iq4_xs": (256, 136, _iq4_xs),
    "tq1_0": (256, 54, _tq1_0),
    "tq2_0": (256, 66, lambda b, j: _times(b.half(64), b.code(0, 2, 32, j) - 1)),
    "mxfp4": (32, 17, _mxfp4),
    "nvfp4": (64, 36, _nvfp4),
}
"""The elements and the bytes of a block, and its decoder. IQ1, IQ2 and IQ3 need codebooks, and are absent."""


@lowers("DequantizePacked")
def dequantize_packed(x: Tensor, *, format: str, output_dtype: int, shape: Sequence[int]) -> Tensor:
    family, _, name = format.partition(":")
    if family != "gguf" or name not in _FORMATS:
        raise UnsupportedError(f"is not supported with the format '{format}'")
    (elements, size, decode), target = _FORMATS[name], dtype_numbered(output_dtype)
    if not shape or min(shape) < 0 or shape[-1] % elements:
        raise ModelError(f"needs a shape whose last size is a multiple of {elements}, not {list(shape)}")
    blocks, levels = math.prod(shape) // elements, constant(_NONLINEAR_LEVELS)
    require_shape(x, [blocks * size], f"needs a vector of {blocks * size} bytes for the shape {list(shape)}")
    decoded = generate((blocks, elements), lambda i, j: decode(_Block(x, i * size, levels), j).astype(target))
    return decoded.reshape(shape)
