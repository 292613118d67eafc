"""A checksum among the weights of a C bundle, by which its code recognises them without reading them all."""

import hashlib
from dataclasses import dataclass, replace

import numpy as np

from glow.support.arrays import aligned_bytes
from glow.targets.bundle import Bundle

STAMP_TYPE = np.dtype("<u4")


@dataclass(frozen=True)
class Stamp:
    offset: int
    """In the weights."""
    value: int


def stamped(bundle: Bundle, alignment: int) -> tuple[Bundle, Stamp]:
    """The stamp goes between the constants and the state, since the code finds those from either end."""
    # Data that ends in its own CRC always has the same CRC, which would blind the manifest's.
    digest = hashlib.sha256(bundle.weights.data).digest()[: STAMP_TYPE.itemsize]
    stamp = Stamp(bundle.weights.size - bundle.state_bytes, int.from_bytes(digest, "little"))
    gap = max(alignment, STAMP_TYPE.itemsize)
    weights = aligned_bytes(bundle.weights.size + gap)
    weights[: stamp.offset] = bundle.weights[: stamp.offset]
    weights[stamp.offset :][: STAMP_TYPE.itemsize].view(STAMP_TYPE)[0] = stamp.value
    weights[stamp.offset + gap :] = bundle.weights[stamp.offset :]
    return replace(bundle, weights=weights), stamp
