"""The functions that instrumented code calls. `glow.apps.numerics` defines them.

The first argument of each is the *site*: a C string that names the op. Before the llvm stage there are no strings, so
it is 0 until `instrument-accesses` fills it in.
"""

from collections.abc import Sequence
from enum import IntFlag

from xdsl.dialects.builtin import ArrayAttr, FusedLoc, ModuleOp, StringAttr, SymbolRefAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, Region, SSAValue

from glow.dialects.attributes import get
from glow.dialects.emitter import Emitter
from glow.dialects.index import Dim, symbol
from glow.dialects.locations import describe, node_location
from glow.dialects.types import INDEX

PREFIX = "glow_sanitizer_"
WIDEST_ELEMENT = 8
"""In bytes. A wider one counts as several."""
CHECKED = node_location("glow.checked")
"""The location of a load that needs no check of its own."""
MAX_AXES = 6
"""The hook `begin` takes that many sizes, of which those past the rank are -1."""
ALL_AXES = -1
"""For the hook `bounds`, in place of an axis: the numbers count the elements from the first."""


class Kind(IntFlag):
    """Of an access."""

    READ = 0
    WRITE = 1
    PACKED = 2
    """A lane that is masked off takes no room in memory."""


class Hooks:
    """Calls them from a module, and declares each at its first call."""

    def __init__(self, module: ModuleOp) -> None:
        self._module = module
        self._declared = {get(op, "sym_name") for op in module.ops}

    def call(self, emit: Emitter, hook: str, arguments: Sequence[Dim] = ()) -> None:
        name, operands = PREFIX + hook, emit.indices([0, *arguments])
        if name not in self._declared:
            self._declared.add(name)
            self._module.body.block.add_op(FuncOp(name, ([INDEX] * len(operands), []), Region(), "private"))
        emit.op("func.call", operands, callee=SymbolRefAttr(name))


def after(op: Operation) -> Emitter:
    """Inserts after `op`, with its location."""
    assert op.parent is not None
    return Emitter(op.parent, op.location, op.next_op)


def base_address(emit: Emitter, buffer: SSAValue) -> Dim:
    return symbol(emit.value("memref.extract_aligned_pointer_as_index", [buffer], INDEX))


def record_sites(module: ModuleOp) -> None:
    """Writes each op's name in its location, so that a fault in what the op is lowered to is still told as its own."""
    for function in module.ops:
        for op in function.walk():
            op.location = FusedLoc(ArrayAttr([op.location]), StringAttr(_named(op, function)))


def site_of(op: Operation, function: Operation) -> str:
    recorded = op.location.metadata if isinstance(op.location, FusedLoc) else None
    name = recorded.data if isinstance(recorded, StringAttr) else _named(op, function)
    return f"{name} ({where})" if (where := describe(op.location)) else name


def _named(op: Operation, function: Operation) -> str:
    return f"'{op.name}' in @{get(function, 'sym_name')}"
