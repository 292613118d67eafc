"""Reads the options of a custom operator: a FlexBuffer that maps names to numbers."""

import struct

from glow.support.arrays import Array
from glow.support.errors import ModelError

INT, UINT, FLOAT, INDIRECT_INT, INDIRECT_UINT, INDIRECT_FLOAT, MAP, BOOL = 1, 2, 3, 6, 7, 8, 9, 26
_DIRECT = {INDIRECT_INT: INT, INDIRECT_UINT: UINT, INDIRECT_FLOAT: FLOAT}
_CODES = {INT: "bhiq", UINT: "BHIQ", BOOL: "BHIQ", FLOAT: "xxfd"}
"""For `struct`, by the logarithm of the width."""
MAX_ENTRIES = 256


def read_map(array: Array) -> dict[str, float]:
    """Entries of other kinds are left out."""
    data = array.tobytes()

    def number(position: int, width: int, kind: int = UINT) -> float:
        if position < 0:
            raise ValueError
        (value,) = struct.unpack_from(f"<{_CODES[kind][(1, 2, 4, 8).index(width)]}", data, position)
        return value  # type: ignore[no-any-return]

    def follow(position: int, width: int) -> int:
        return position - int(number(position, width))

    entries: dict[str, float] = {}
    try:
        # The root is at the end. A type's low two bits give the width of what an offset leads to.
        (kind, log_width), root_width = divmod(data[-2], 4), data[-1]
        width, values = 1 << log_width, follow(len(data) - 2 - root_width, root_width)
        count = int(number(values - width, width))
        if kind != MAP or count > MAX_ENTRIES:
            raise ValueError
        keys, key_width = follow(values - 3 * width, width), int(number(values - 2 * width, width))
        for index in range(count):
            start, position = follow(keys + index * key_width, key_width), values + index * width
            name = data[start : data.index(0, start)].decode(errors="replace")
            kind, log_width = divmod(data[values + count * width + index], 4)
            if kind in _DIRECT:
                entries[name] = number(follow(position, width), 1 << log_width, _DIRECT[kind])
            elif kind in _CODES:
                entries[name] = number(position, width, kind)
    except (struct.error, ValueError, IndexError, OverflowError):
        raise ModelError("has damaged options") from None
    return entries
