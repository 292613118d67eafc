"""Arrays for a model's inputs and from its outputs: made up, read from a file, or written to one."""

import zipfile
import zlib
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from glow.support.arrays import Array
from glow.support.errors import InputError
from glow.support.files import replacing
from glow.support.interface import TensorInfo


def random_inputs(infos: Sequence[TensorInfo], seed: int = 0, symbolic_size: int = 1) -> dict[str, Array]:
    """Normal floats, and integers of 0 or 1, which are valid as token ids and as masks alike."""
    generator, arrays = np.random.default_rng(seed), {}
    for info in infos:
        shape = [extent if isinstance(extent, int) else symbolic_size for extent in info.shape]
        values = generator.standard_normal(shape) if info.dtype.kind == "f" else generator.integers(0, 2, shape)
        arrays[info.name] = np.asarray(values).astype(info.dtype)
    return arrays


def read_arrays(path: Path) -> dict[str, Array]:
    try:
        with zipfile.ZipFile(path) as archive:
            return {
                name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name)) for name in archive.namelist()
            }
    except OSError as cause:
        raise InputError(f"cannot read {path}: {cause.strerror}") from None
    except (zipfile.BadZipFile, zlib.error, ValueError, EOFError, RuntimeError):
        raise InputError(f"{path} is not an .npz file of numeric arrays, as numpy.savez writes") from None


def write_arrays(path: Path, arrays: Mapping[str, Array]) -> None:
    # `numpy.savez` takes the names as keywords, so it cannot store an array called "file".
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as entry:
                np.lib.format.write_array(entry, array)
