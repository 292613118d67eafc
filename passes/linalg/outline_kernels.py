from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ArrayAttr, FunctionType, FusedLoc, ModuleOp, NoneAttr, SymbolRefAttr, UnitAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, OpResult, Region, SSAValue
from xdsl.passes import ModulePass

from glow.dialects.emitter import Emitter
from glow.dialects.module import KERNEL_ATTRIBUTE, functions, is_kernel
from glow.dialects.rewriting import SymbolNames, erase_dead_ops, free_values, ops_in, replace, users
from glow.dialects.schedule import PARALLEL_ATTRIBUTE, is_in_parallel_loop
from glow.dialects.structured import Structured
from glow.dialects.types import is_memref, is_tensor
from glow.transforms.rebuilding import nest_ending_in

_JOINS = ("tensor.pad", "tensor.concat")
MAX_JOINED, MAX_DEPTH = 8, 3
"""The operands of one concatenation, and the joins within joins. They bound the size of a kernel."""


@dataclass(frozen=True)
class OutlineKernels(ModulePass):
    """Moves each structured op into a function of its own, with its init and its epilogue. So too each chain of tiles.

    A pad or a concatenation takes along the ops whose results only it uses, which can then write straight into it.
    Slices, empty tensors and scalar constants are copied into the kernels that use them. Ops on memrefs stay.

        %0 = linalg.generic ins(%x) ...
    becomes
        %0 = func.call @elementwise(%x)
        ...
        func.func private @elementwise(%x) attributes {glow.kernel} { %0 = linalg.generic ins(%x) ... }
    """

    name = "outline-kernels"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        names = SymbolNames(op)
        for function in functions(op):
            if not is_kernel(function):
                for group in _groups(function):
                    op.body.block.add_op(outline(group, names.new(_kind(group))))
                erase_dead_ops(function)


def _groups(function: FuncOp) -> list[list[Operation]]:
    """From the last op back, so that a user takes its producers along."""
    positions = {op: position for position, op in enumerate(ops_in(function))}
    groups: list[list[Operation]] = []
    taken: set[Operation] = set()
    for op in reversed(positions):
        if op not in taken and _computes(op) and not is_in_parallel_loop(op.parent_op()):
            groups.append(sorted(filter(_computes_or_reshapes, _written_into(op)), key=positions.__getitem__))
            taken.update(groups[-1])
    return groups[::-1]


def _computes(op: Operation) -> bool:
    computes = op.name in _JOINS or PARALLEL_ATTRIBUTE in op.attributes or Structured.of(op) is not None
    return computes and not any(is_memref(value.type) for value in free_values([op]))


def _computes_or_reshapes(op: Operation) -> bool:
    return _computes(op) or op.name == "tensor.collapse_shape"


def _written_into(op: Operation, depth: int = MAX_DEPTH) -> list[Operation]:
    """An op's nest, or for a pad or a concatenation, the ops that can compute its operands inside its result."""
    if op.name not in (*_JOINS, "tensor.collapse_shape"):
        return nest_ending_in(op)
    group = [op]
    for operand in dict.fromkeys(op.operands) if depth and len(op.operands) <= MAX_JOINED else ():
        source = operand.owner
        is_private = isinstance(source, Operation) and source.parent is op.parent and users(operand) == [op]
        if isinstance(source, Operation) and is_private and len(source.results) == 1 and _computes_or_reshapes(source):
            ops = _written_into(source, depth - 1)
            group += ops if any(map(_computes, ops)) else []
    return group


def _kind(group: list[Operation]) -> str:
    structured = [op for member in group for op in map(Structured.of, (member, *ops_in(member))) if op is not None]
    if any(PARALLEL_ATTRIBUTE in op.attributes for op in group):
        return "chain"
    if any(op.is_contraction for op in structured):
        return "contraction"
    if any(op.reduction_loops for op in structured):
        return "reduction"
    return "copy" if all(op.only_moves_data for op in structured) else "elementwise"


def _is_copied_in(value: SSAValue) -> bool:
    if not isinstance(value, OpResult):
        return False
    is_scalar_constant = value.op.name == "arith.constant" and not is_tensor(value.type)
    return is_scalar_constant or value.op.name in ("tensor.empty", "tensor.extract_slice")


def outline(group: list[Operation], name: str) -> FuncOp:
    ops: list[Operation] = []

    def include(op: Operation) -> None:
        for value in filter(_is_copied_in, free_values([op])):
            if isinstance(value, OpResult) and value.op not in ops:
                include(value.op)
        ops.append(op)

    for op in group:
        include(op)
    arguments, last = free_values(ops), group[-1]
    emit = Emitter(Block(arg_types=[value.type for value in arguments]), last.location)
    values: dict[SSAValue, SSAValue] = dict(zip(arguments, emit.block.args))
    for op in ops:
        emit.insert(op.clone(values))
    emit.op("func.return", [values[result] for result in last.results])

    kernel = FuncOp(
        name, FunctionType.from_lists(emit.block.arg_types, last.result_types), Region(emit.block), "private"
    )
    kernel.attributes[KERNEL_ATTRIBUTE] = UnitAttr()
    call = Emitter.at(last).op("func.call", arguments, last.result_types, callee=SymbolRefAttr(name))
    sources = tuple(dict.fromkeys(inner.location for op in group for inner in op.walk()))
    kernel.location = call.location = sources[0] if len(sources) == 1 else FusedLoc(ArrayAttr(sources), NoneAttr())
    replace(last, call.results)
    for op in reversed(group[:-1]):
        replace(op)
    return kernel
