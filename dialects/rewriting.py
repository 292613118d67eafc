"""Small edits and questions that many passes share."""

from collections.abc import Container, Hashable, Iterable, Iterator, Sequence
from functools import cache
from typing import Literal

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, FunctionType, MemRefType, ModuleOp, UnrankedMemRefType
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, SSAValue
from xdsl.rewriter import Rewriter
from xdsl.traits import IsTerminator, NoMemoryEffect, RecursiveMemoryEffect, is_side_effect_free

from glow.dialects.attributes import get
from glow.dialects.locations import located
from glow.dialects.tracing import forget_traces
from glow.support.errors import EmitError

__all__ = ["erase_dead_ops", "free_values", "is_pure", "ops_in", "replace", "users"]

READS = (
    "affine.load",
    "affine.vector_load",
    "memref.load",
    "vector.load",
    "vector.maskedload",
    "vector.expandload",
    "vector.gather",
    "vector.transfer_read",
)
_ALLOCATIONS = {"memref.alloc", "memref.alloca"}
_BUFFERS = {MemRefType, UnrankedMemRefType}
_COMPUTING_DIALECTS = ("affine", "arith", "linalg", "math", "onnx", "scf", "tensor", "vector")
"""xDSL declares no effects for many of their ops. They touch only the buffers that they are given."""


def replace(op: Operation, values: Sequence[SSAValue] = ()) -> None:
    """Erases an op, and gives its users these values instead of its results.

    >>> replace(absolute, matmul.results)
    >>> users(matmul.results[0])[0].name
    'func.return'
    """
    if not hasattr(values, "__iter__"):
        raise EmitError(located(op, "is replaced by a list of values, such as [value] or new_op.results"))
    forget_traces(op.results)
    for result, value in zip(op.results, values):
        result.replace_all_uses_with(value)
    op.detach()
    op.erase()


def replace_uses(old: SSAValue, new: SSAValue) -> None:
    """As xDSL's `replace_all_uses_with`, for code that runs under `remembering_traces`."""
    forget_traces([old])
    old.replace_all_uses_with(new)


def retype(value: SSAValue, type: object) -> SSAValue:
    """Changes the type of a value. The value itself is replaced, so use the one that is returned."""
    if value.type == type:
        return value
    forget_traces([value])
    return Rewriter.replace_value_with_new_type(value, type)  # type: ignore[arg-type]


def users(value: SSAValue) -> list[Operation]:
    """The ops that use a value, each once.

    >>> [op.name for op in users(buffer)]
    ['memref.store']
    """
    return list(dict.fromkeys(use.operation for use in value.uses))


def blocks_in(op: Operation) -> list[Block]:
    """Every block inside an op, outer ones first, but for the bodies of structured ops and pads."""
    blocks: list[Block] = []
    if not op.name.startswith(("linalg.", "tensor.")):
        for region in op.regions:
            for block in region.blocks:
                blocks.append(block)
                for child in block.ops:
                    if child.regions:
                        blocks += blocks_in(child)
    return blocks


def ops_in(op: Operation) -> list[Operation]:
    """Every op inside an op, but for the bodies of structured ops and pads. The list is safe from later edits.

    >>> [op.name for op in ops_in(loop)]
    ['memref.store', 'scf.yield']
    """
    return [child for block in blocks_in(op) for child in block.ops]


def ancestor_in(block: Block, op: Operation | None) -> Operation | None:
    """The op of `block` that is or contains `op`."""
    while op is not None and op.parent is not block:
        op = op.parent_op()
    return op


def free_values(ops: Iterable[Operation]) -> list[SSAValue]:
    """The values that these ops use, at any depth, and do not define.

    >>> buffer in free_values([loop])
    True
    """
    nested = [inner for op in ops for inner in op.walk()]
    defined: set[SSAValue] = {result for op in nested for result in op.results}
    defined.update(value for op in nested for region in op.regions for block in region.blocks for value in block.args)
    return list(dict.fromkeys(operand for op in nested for operand in op.operands if operand not in defined))


def is_pure(op: Operation) -> bool:
    """Whether an op's results depend on its operands alone, and it does nothing else. An unknown op is not pure.

    >>> is_pure(matmul), is_pure(loop)
    (True, False)
    """
    if op.name == "scf.while":
        return False  # It may never end.
    effects = _effects_of(type(op))
    if effects == "own":
        return is_side_effect_free(op)
    if effects == "on buffers" and not _BUFFERS.isdisjoint(map(type, op.operand_types)):
        return False
    if not op.regions:
        return True
    return all(is_pure(inner) for region in op.regions for block in region.blocks for inner in block.ops)


@cache
def _effects_of(kind: type[Operation]) -> Literal["none", "on buffers", "own"]:
    """Beside those of the ops inside it. Asking for traits is slow, so it is done once for each class."""
    dialect = kind.dialect_name()
    adds_none = any(kind.has_trait(x, value_if_unregistered=False) for x in (NoMemoryEffect, RecursiveMemoryEffect))
    # Some linalg ops declare none, although they also take buffers.
    if adds_none and dialect != "linalg":
        return "none"
    return "on buffers" if dialect in _COMPUTING_DIALECTS and kind.name != "vector.print" else "own"


def is_removable(op: Operation) -> bool:
    """Whether only its results keep it."""
    if not op.results or _is_terminator(type(op)):
        return False
    return op.name in READS or op.name in _ALLOCATIONS or is_pure(op)


@cache
def _is_terminator(kind: type[Operation]) -> bool:
    return kind.has_trait(IsTerminator)


def is_dead(op: Operation) -> bool:
    for result in op.results:
        if result.first_use is not None:
            return False
    return is_removable(op)


def erase_dead_ops(root: Operation) -> None:
    """Erases the ops inside that have no effects, and whose results nothing uses.

    >>> unused = emit.constant(1, F32)
    >>> erase_dead_ops(function)
    >>> unused.owner in ops_in(function)
    False
    """
    for op in reversed(list(root.walk())[1:]):
        if is_dead(op):
            replace(op)


def update_signature(function: FuncOp) -> None:
    """Makes a function's type match its arguments and what it returns. New arguments are the last ones."""
    entry = function.body.blocks[0]
    returned = next(returns_of(function), None)
    results = returned.operand_types if returned else function.function_type.outputs.data
    function.function_type = FunctionType.from_lists(entry.arg_types, results)
    if function.arg_attrs is not None and len(function.arg_attrs) < len(entry.args):
        added = [DictionaryAttr({})] * (len(entry.args) - len(function.arg_attrs))
        function.arg_attrs = ArrayAttr([*function.arg_attrs, *added])


def erase_argument(function: FuncOp, position: int) -> None:
    """With its attributes. The calls are left to the caller."""
    function.body.blocks[0].erase_arg(function.args[position])
    if function.arg_attrs is not None:
        function.arg_attrs = ArrayAttr(x for number, x in enumerate(function.arg_attrs) if number != position)
    update_signature(function)


def returns_of(function: FuncOp) -> Iterator[Operation]:
    return (block.last_op for block in function.body.blocks if block.last_op and block.last_op.name == "func.return")


class SymbolNames:
    """Hands out names that no symbol of a module has."""

    def __init__(self, module: ModuleOp) -> None:
        self._taken = {get(op, "sym_name") for op in module.ops}
        self._next: dict[str, int] = {}

    def new(self, stem: str, separator: str = "_") -> str:
        name = stem
        while name in self._taken:
            self._next[stem] = self._next.get(stem, 0) + 1
            name = f"{stem}{separator}{self._next[stem]}"
        self._taken.add(name)
        return name


def fingerprint(op: Operation, ignored: str = "", wildcards: Container[Operation] = ()) -> Hashable:
    """Equal for two ops exactly if they compute the same from the same values, whatever their property `ignored`.

    Of the `wildcards` inside it, only the names and types count.
    """
    numbers: dict[SSAValue | Block, int] = {}

    def number(values: Iterable[SSAValue | Block]) -> None:
        for value in values:
            numbers[value] = len(numbers)

    def describe(op: Operation) -> Hashable:
        number(block for region in op.regions for block in region.blocks)
        regions = tuple(tuple(map(describe_block, region.blocks)) for region in op.regions)
        operands = tuple(numbers.get(operand, operand) for operand in (*op.operands, *op.successors))
        number(op.results)
        attributes = frozenset(item for item in (op.properties | op.attributes).items() if item[0] != ignored)
        return op.name, operands, op.result_types, None if op in wildcards else attributes, regions

    def describe_block(block: Block) -> Hashable:
        number(block.args)
        return block.arg_types, tuple(map(describe, block.ops))

    return describe(op)
