"""Tells whether a pass has changed the IR. Most have not, and looking costs far less than verifying again."""

import operator

from xdsl.ir import Operation


class Snapshot:
    """Every object that an op is made of. Attributes and types never change, so it need not look inside those."""

    def __init__(self) -> None:
        self._parts: list[object] = []

    def renew(self, root: Operation) -> bool:
        """Gives whether the op differs from that of the last call."""
        earlier, self._parts = self._parts, _parts_of(root)
        return len(earlier) != len(self._parts) or not all(map(operator.is_, earlier, self._parts))


def _parts_of(root: Operation) -> list[object]:
    """A None ends each list that another of the same kind follows."""
    parts: list[object] = []
    for op in root.walk():
        parts += (op, op.parent, *op.operands, None, *op.results, *op.result_types, *op.successors)
        for named in (op.properties, op.attributes):
            parts += (None, *named, *named.values())
        for region in op.regions:
            parts.append(region)
            for block in region.blocks:
                parts += (block, *block.args, *block.arg_types)
    return parts
