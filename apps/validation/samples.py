"""Inputs for both sides where there is no dataset: the user's arrays, or seeded random ones."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from glow.apps.validation.comparison import RunBoth
from glow.data.fitting import Feed
from glow.runtime.arguments import input_arrays
from glow.runtime.feeds import random_inputs, typed_inputs
from glow.support.arrays import Array
from glow.support.dtypes import finite_range
from glow.support.errors import InputError

OPEN_SIZES = ((2, 32), (1, 224), (1, 1))
"""For a first and for any other axis whose size is open, most telling first. The first pair that runs is used."""


def given_feeds(both: RunBoth, arrays: Mapping[str, Array]) -> list[Feed]:
    """The arrays may have the names and the layout of either side."""
    errors = []
    for side in (0, 1):
        try:
            feed = typed_inputs(both.interfaces[side].inputs, arrays)
            input_arrays(both.interfaces[side], feed)
            return replace(both, lead=side).feeds(feed)
        except InputError as error:
            errors.append(error)
    raise errors[0]


def random_feeds(both: RunBoth, seed: int) -> Iterator[list[Feed]]:
    """Quantized inputs lead, since their range is the one that the model was made for."""
    if any(link.ends[1 - both.lead].quantization for link in both.inputs):
        both = replace(both, lead=1 - both.lead)
    infos = both.taken_by(both.lead)
    for first, other in OPEN_SIZES[: 1 if all(info.is_static for info in infos) else None]:
        sizes: dict[object, int] = {}
        pinned = [
            replace(
                info,
                shape=tuple(
                    x if isinstance(x, int) else sizes.setdefault(x or (info.name, axis), other if axis else first)
                    for axis, x in enumerate(info.shape)
                ),
            )
            for info in infos
        ]
        arrays = random_inputs(pinned, seed)
        # Bytes are pixels or quantized numbers, for which 0 and 1 would test next to nothing.
        for name, array in arrays.items():
            if array.dtype in (np.int8, np.uint8):
                low, high = map(int, finite_range(array.dtype))
                arrays[name] = np.random.default_rng(seed).integers(low, high, array.shape, array.dtype, endpoint=True)
        yield both.feeds(typed_inputs(pinned, arrays))
