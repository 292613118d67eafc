"""Which memrefs share memory, and what ops do with it."""

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, OpResult, SSAValue, Use
from xdsl.traits import IsTerminator

from glow.dialects.rewriting import READS
from glow.dialects.shapes import producer
from glow.dialects.structured import Structured
from glow.dialects.types import is_memref, is_unranked_memref

__all__ = ["accesses_of", "aliases_of", "may_write", "root_of"]

RESHAPES = ("memref.collapse_shape", "memref.expand_shape", "memref.reinterpret_cast")
VIEWS = (
    *RESHAPES,
    "vector.type_cast",
    *("memref.subview", "memref.cast", "memref.view", "memref.assume_alignment", "memref.extract_strided_metadata"),
)
"""The first result of each of these is a view of its first operand."""

FRESH_ATTRIBUTE = "glow.fresh_results"
"""On a call whose memref results are new allocations, which the caller owns."""


def root_of(buffer: SSAValue) -> SSAValue:
    """The allocation, global or argument that a buffer is a view of.

    >>> root_of(take(emit, buffer, Window.dense([2], [4]))) is buffer
    True
    """
    while isinstance(buffer, OpResult) and buffer.op.name in VIEWS:
        buffer = buffer.op.operands[0]
    return buffer


def aliases_of(root: SSAValue) -> list[SSAValue]:
    """A buffer and all the views that derive from it.

    >>> part = take(emit, buffer, Window.dense([2], [4]))
    >>> aliases_of(buffer) == [buffer, part]
    True
    """
    aliases = [root]
    for alias in aliases:
        aliases.extend(use.operation.results[0] for use in alias.uses if use.operation.name in VIEWS)
    return aliases


def accesses_of(root: SSAValue) -> list[Use]:
    """The uses of a buffer and its views that do more than make another view.

    >>> [use.operation.name for use in accesses_of(buffer)]
    ['memref.store']
    """
    return [use for alias in aliases_of(root) for use in alias.uses if use.operation.name not in VIEWS]


def escapes(use: Use) -> bool:
    """Whether the buffer may live on under a name that `aliases_of` does not find."""
    op = use.operation
    if FRESH_ATTRIBUTE in op.attributes:
        return False
    hands_on = op.has_trait(IsTerminator) or op.name.startswith(("scf.", "builtin.")) or op.name.endswith("as_index")
    is_kept = op.name == "bufferization.to_tensor" or (op.name.endswith(".store") and use.index == 0)
    return hands_on or is_kept or any(is_memref(type) or is_unranked_memref(type) for type in op.result_types)


def may_write(use: Use) -> bool:
    """Whether this use of a buffer may change its contents.

    >>> may_write(accesses_of(buffer)[0])
    True
    """
    op = use.operation
    if (structured := Structured.of(op)) is not None:
        return use.index >= len(structured.inputs)
    return op.name not in (*VIEWS, *READS, "memref.dim", "memref.prefetch", "func.return")


def may_overwrite(op: Operation, buffer: SSAValue) -> bool:
    """Whether this op may change the buffer, under whatever name. A function that it calls may write any buffer."""
    uses = (Use(op, index) for index, x in enumerate(op.operands) if is_memref(x.type) and may_overlap(x, buffer))
    return op.name == "func.call" or any(map(may_write, uses))


def may_overlap(a: SSAValue, b: SSAValue) -> bool:
    """Allocations, globals and a function's arguments are taken to lie apart. A branch may give any of them."""
    a, b = root_of(a), root_of(b)
    globals = [producer(root, "memref.get_global") for root in (a, b)]
    if globals[0] and globals[1]:
        return globals[0].properties["name"] == globals[1].properties["name"]
    return a is b or not (_is_named_memory(a) and _is_named_memory(b))


def _is_named_memory(root: SSAValue) -> bool:
    if isinstance(root, OpResult):
        return root.op.name in ("memref.alloc", "memref.alloca", "memref.get_global", "bufferization.to_buffer")
    return isinstance(function := root.owner.parent_op(), FuncOp) and root in function.args


def is_flag_read(op: Operation) -> bool:
    """Whether it loads a value that only checks use."""
    return op.name == "memref.load" and all(use.operation.name == "cf.assert" for use in op.results[0].uses)
