from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ArrayAttr, FunctionType, FusedLoc, ModuleOp, NoneAttr, SymbolRefAttr, UnitAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, OpResult, Region, SSAValue
from xdsl.passes import ModulePass

from glow.dialects.attributes import get
from glow.dialects.emitter import Emitter
from glow.dialects.module import KERNEL_ATTRIBUTE, functions, is_kernel
from glow.dialects.rewriting import SymbolNames, erase_dead_ops, free_values, ops_in, replace, users
from glow.dialects.schedule import FUSED_ATTRIBUTE
from glow.dialects.structured import Structured
from glow.dialects.types import is_memref, is_tensor


@dataclass(frozen=True)
class OutlineKernels(ModulePass):
    """Moves each structured op into a function of its own, with its init, its epilogue and a pad of its result.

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
                    op.body.block.add_op(_outline(group, names.new(_kind(group))))
                erase_dead_ops(function)


def _groups(function: FuncOp) -> list[list[Operation]]:
    groups: list[list[Operation]] = []
    taken: set[Operation] = set()
    for op in ops_in(function):
        computes = op.name in ("tensor.pad", "tensor.concat") or Structured.of(op) is not None
        if not computes or op in taken or any(is_memref(value.type) for value in free_values([op])):
            continue
        group = [op]
        while (follower := _follower(group[-1])) is not None and follower not in taken:
            group.append(follower)
        taken.update(group)
        groups.append(group)
    return groups


def _follower(op: Operation) -> Operation | None:
    """The only user of an op's result, if it belongs in the same kernel."""
    following = users(op.results[0]) if len(op.results) == 1 else []
    if len(following) != 1 or following[0].parent is not op.parent:
        return None
    user = following[0]
    if get(op, FUSED_ATTRIBUTE) == "init" or user.name == "tensor.pad":
        return user
    # `fuse-epilogues` puts a reduction right before its epilogue, which tells it from the epilogue's other inputs.
    return user if get(user, FUSED_ATTRIBUTE) == "epilogue" and op.next_op is user else None


def _kind(group: list[Operation]) -> str:
    structured = [op for op in map(Structured.of, group) if op is not None]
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


def _outline(group: list[Operation], name: str) -> FuncOp:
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
