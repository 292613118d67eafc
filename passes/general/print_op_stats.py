import json
import sys
from collections import Counter
from dataclasses import dataclass

from xdsl.ir import Operation

from glow.dialects.attributes import get
from glow.passes.base import OperationPass


@dataclass(frozen=True)
class PrintOpStats(OperationPass):
    """Prints how many ops of each name there are to standard error, as a table or as JSON. The IR stays as it is.

    Operations encountered:
    -----------------------
      arith.addf   , 2
       func.func   , 1
    """

    name = "print-op-stats"

    json: bool = False

    def run(self, root: Operation) -> None:
        counts = dict(sorted(Counter(get(op, "op_name__") or op.name for op in root.walk()).items()))
        print(json.dumps(counts, indent=2) if self.json else _table(counts), file=sys.stderr)


def _table(counts: dict[str, int]) -> str:
    """The names are aligned at their dots."""
    names = [name.partition(".") for name in counts]
    left, right = (max(len(parts[side]) for parts in names) for side in (0, 2))
    rows = (f"  {dialect:>{left}}.{op:<{right}} , {count}" for (dialect, _, op), count in zip(names, counts.values()))
    return "\n".join(["Operations encountered:", "-----------------------", *rows])
