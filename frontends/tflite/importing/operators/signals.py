"""Spectra. ONNX keeps a complex number as a last axis of two floats."""

from glow.frontends.tflite.importing.registry import imports
from glow.frontends.tflite.importing.values import Complex, Value, op


@imports("RFFT2D")
def rfft_2d(x: Value, lengths: Value) -> Complex:
    rows, columns = lengths.ints("lengths")
    y = op("DFT", x.unsqueeze(-1), columns, -2, onesided=1)
    return Complex(y if rows == x.shape[-2] == 1 else op("DFT", y, rows, -3))


@imports("REAL")
def real(x: Complex) -> Value:
    return op("Gather", x.parts, 0, axis=-1)


@imports("IMAG")
def imaginary(x: Complex) -> Value:
    return op("Gather", x.parts, 1, axis=-1)


@imports("COMPLEX_ABS")
def magnitude(x: Complex) -> Value:
    return op("ReduceL2", x.parts, [-1], keepdims=0)
