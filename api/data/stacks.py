"""Reads the rows of arrays in an .npy or .npz file one at a time, so that the file may be larger than memory."""

import math
import zipfile
import zlib
from pathlib import Path
from typing import IO

import numpy as np

from glow.support.arrays import Array
from glow.support.errors import InputError

READ_ERRORS = (zipfile.BadZipFile, zlib.error, ValueError, EOFError, RuntimeError, OSError)
SOLE_ARRAY = "arr_0"
"""What `numpy.savez` calls an array without a name."""


class Stack:
    """An array in an open file. Rows are quickest in ascending order, since the file may be compressed."""

    def __init__(self, file: IO[bytes]) -> None:
        header = np.lib.format
        read_header = (
            header.read_array_header_1_0 if header.read_magic(file) == (1, 0) else header.read_array_header_2_0
        )
        self.shape, is_transposed, self.dtype = read_header(file)
        if self.dtype.hasobject:
            raise ValueError("it holds Python objects")
        self._file, self._start = file, file.tell()
        self._whole = self._read(0, self.shape[::-1]).T if is_transposed else None

    def _read(self, offset: int, shape: tuple[int, ...]) -> Array:
        self._file.seek(self._start + offset)
        size = math.prod(shape) * self.dtype.itemsize
        if len(data := self._file.read(size)) < size:
            raise ValueError("the file is cut short")
        return np.frombuffer(data, self.dtype).reshape(shape)

    def row(self, position: int) -> Array:
        if self._whole is not None:
            return np.asarray(self._whole[position])
        return self._read(position * math.prod(self.shape[1:]) * self.dtype.itemsize, self.shape[1:])

    def whole(self) -> Array:
        return self._read(0, self.shape) if self._whole is None else self._whole

    def __del__(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()


def open_stacks(path: Path) -> dict[str, Stack]:
    try:
        if not zipfile.is_zipfile(path) or path.suffix.lower() == ".npy":
            return {SOLE_ARRAY: Stack(path.open("rb"))}
        with zipfile.ZipFile(path) as archive:
            return {name.removesuffix(".npy"): Stack(archive.open(name)) for name in archive.namelist()}
    except READ_ERRORS as error:
        reason = error.strerror if isinstance(error, OSError) else "it is not arrays as numpy.save or savez writes them"
        raise InputError(f"cannot read {path}: {reason}") from None
