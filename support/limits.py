"""How large a model may be. Each limit is checked before the memory that it guards is spent."""

import math
from collections.abc import Sequence

from glow.support.errors import UnsupportedError

MAX_RANK = 32
MAX_ELEMENTS = 2**40
"""In one tensor, counting its static sizes. Far below 2**63, so that no offset in bytes overflows."""
MAX_NODES = 1_000_000
"""With every call of a local function expanded."""
MAX_NESTING = 24
"""Of subgraphs, and of calls of local functions."""
MAX_SPARSE_ELEMENTS = 2**28
"""A sparse constant is made dense."""


def check_shape(shape: Sequence[object], what: str) -> None:
    """`what` is the subject of the message."""
    if len(shape) > MAX_RANK:
        raise UnsupportedError(f"{what} has rank {len(shape)}; the limit is {MAX_RANK}")
    if (size := math.prod(size or 1 for size in shape if isinstance(size, int))) > MAX_ELEMENTS:
        raise UnsupportedError(f"{what} has room for {size:,} elements; the limit is {MAX_ELEMENTS:,}")
