"""Moves ops into a kernel: a function of their own, named after the first node that they came from."""

import math
from collections.abc import Collection, Iterator

from xdsl.dialects.builtin import ArrayAttr, FunctionType, FusedLoc, NameLoc, NoneAttr, SymbolRefAttr, UnitAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Block, Operation, OpResult, Region, SSAValue

from glow.analysis.kernels import module_of
from glow.analysis.transfers import WRITE
from glow.dialects.attributes import to_attribute
from glow.dialects.emitter import Emitter
from glow.dialects.gpu_schedule import GPU_ATTRIBUTE
from glow.dialects.index import Size, Symbol, bounds, is_nonnegative, leaves
from glow.dialects.module import INTERRUPTIBLE_ATTRIBUTE, KERNEL_ATTRIBUTE
from glow.dialects.rewriting import SymbolNames, free_values, is_pure, ops_in, replace_uses
from glow.dialects.schedule import is_in_parallel_loop
from glow.dialects.shapes import LOOPS, SIZE_ATTRIBUTE, SIZES_ATTRIBUTE, dim_of, only_updates, shape_of
from glow.dialects.structured import Structured
from glow.dialects.types import INDEX, is_static, is_tensor, sizes
from glow.transforms.editing import erase_if_dead, sort_ops
from glow.transforms.rebuilding import rewritable, rewritable_producer

JOINS = ("tensor.pad", "tensor.concat")


def separate_inits(function: FuncOp) -> None:
    """A fill or a broadcast costs nothing, so each reduction that starts from one gets a copy of its own."""
    for root in map(rewritable, ops_in(function)):
        init = rewritable_producer(root.output.value) if root is not None and root.reads_output else None
        if root is None or init is None or not init.only_moves_data:
            continue
        if not init.op.results[0].has_one_use() or init.op.parent is not root.op.parent:
            root.op.operands[len(root.inputs)] = Emitter.at(root.op).insert(init.op.clone()).results[0]
            erase_if_dead(*init.op.results)


def is_tiled_loop(op: Operation) -> bool:
    """Whether it is a loop over the tiles of tensors, as a script leaves one. All of it is one kernel."""
    if op.name not in LOOPS or not op.results or INTERRUPTIBLE_ATTRIBUTE in op.attributes or not is_pure(op):
        return False
    are_updated = (is_tensor(result.type) and only_updates(op, result.index) for result in op.results)
    return all(are_updated) and any(inner.name == WRITE or Structured.of(inner) for inner in ops_in(op))


def blocks_outside_kernels(parent: Operation) -> list[Block]:
    """Those in which ops may be outlined, the outer ones first."""
    blocks = []
    for block in (block for region in parent.regions for block in region.blocks):
        blocks.append(block)
        for op in block.ops:
            if op.name.startswith(("scf.", "affine.")) and not is_tiled_loop(op) and not is_in_parallel_loop(op):
                blocks += blocks_outside_kernels(op)
    return blocks


class Outliner:
    """Adds kernels to the module of a function."""

    def __init__(self, function: FuncOp) -> None:
        self._module = module_of(function)
        self._names = SymbolNames(self._module)

    def outline(self, group: Collection[Operation], last: Operation, copied: Collection[Operation] = ()) -> FuncOp:
        """Only the results of `last` may be used outside the group. The call takes the place of that op.

        Slices, empty tensors, scalar constants and the `copied` ops are copied in. The order of the ops and of the
        arguments follows from the dataflow, so kernels that compute the same have the same text.
        """
        for op in group:
            sort_ops(op)
        ops = _in_order(last, {*group, *copied})
        used = free_values(ops)
        # A GPU's kernel flattens its loops, which is cheap only if it knows that its tensors have the loops' sizes.
        is_for_gpu = GPU_ATTRIBUTE in self._module.attributes
        tied = _dynamic_sizes(Emitter.at(last), [*used, *last.results[:1]], ops) if is_for_gpu else {}
        passed_as = _shared_sizes([*used, *(size for own in tied.values() for size in own)])
        arguments = list(dict.fromkeys(passed_as.values()))
        sources = tuple(dict.fromkeys(inner.location for op in ops if op in group for inner in _computing_in(op)))
        marks: list[dict[str, object]] = [{SIZE_ATTRIBUTE: None} if _is_size(x, ops) else {} for x in arguments]
        name = self._names.new(_stem(sources, [op for op in ops if op in group]), separator=".")
        call = Emitter.at(last).op("func.call", arguments, last.result_types, callee=SymbolRefAttr(name))
        for tensor, own in tied.items():
            positions = [arguments.index(passed_as[size]) for size in own]
            for position in positions:
                most = bounds(dim_of(arguments[position]))[1]
                marks[position] = {SIZE_ATTRIBUTE: int(most) if math.isfinite(most) else None}
            if tensor in arguments:
                marks[arguments.index(tensor)] = {SIZES_ATTRIBUTE: positions}
            else:
                call.attributes[SIZES_ATTRIBUTE] = to_attribute(positions)
        for old, new in zip(last.results, call.results):
            replace_uses(old, new)

        emit = Emitter(Block(arg_types=[value.type for value in arguments]), last.location)
        inside: dict[SSAValue, SSAValue] = {old: emit.block.args[arguments.index(x)] for old, x in passed_as.items()}
        for op in ops:
            if op in group:
                op.detach()
                _use_instead(emit.insert(op), inside)
            else:
                emit.insert(op.clone(inside))
        emit.op("func.return", last.results)
        erase_if_dead(*(result for op in ops if op not in group for result in op.results))

        type = FunctionType.from_lists(emit.block.arg_types, last.result_types)
        kernel = FuncOp(name, type, Region(emit.block), "private")
        kernel.attributes[KERNEL_ATTRIBUTE] = UnitAttr()
        if any(marks):
            kernel.properties["arg_attrs"] = to_attribute(marks)
        fused = FusedLoc(ArrayAttr(sources), NoneAttr()) if len(sources) > 1 else None
        kernel.location = call.location = fused or next(iter(sources), last.location)
        self._module.body.block.add_op(kernel)
        return kernel


def _in_order(last: Operation, group: set[Operation]) -> list[Operation]:
    """The group and what is copied in, each op after those that it needs."""
    ordered: dict[Operation, None] = {}

    def include(op: Operation) -> None:
        for value in free_values([op]) if op.regions else op.operands:
            if isinstance(value, OpResult) and value.op not in ordered and (value.op in group or _is_copied_in(value)):
                include(value.op)
        ordered[op] = None

    include(last)
    return list(ordered)


def _dynamic_sizes(
    emit: Emitter, values: Collection[SSAValue], ops: Collection[Operation]
) -> dict[SSAValue, list[SSAValue]]:
    """Those of each tensor that has some, if they are known before the ops have run."""
    found = {}
    for value in values:
        if is_tensor(value.type) and not is_static(value.type):
            dims = [dim for dim, static in zip(shape_of(value), sizes(value.type)) if static is None]
            sources = (leaf.value for dim in dims for leaf in leaves(dim) if isinstance(leaf, Size | Symbol))
            if not any(source.owner in ops for source in sources):
                found[value] = emit.indices(dims)
    return found


def _shared_sizes(values: Collection[SSAValue]) -> dict[SSAValue, SSAValue]:
    """For each value, the first that is known to be equal to it."""
    first: dict[object, SSAValue] = {}
    return {value: first.setdefault(dim_of(value) if value.type == INDEX else value, value) for value in values}


def _is_size(value: SSAValue, ops: Collection[Operation]) -> bool:
    if value.type != INDEX:
        return False
    return is_nonnegative(dim_of(value)) or any(op.name == "tensor.empty" and value in op.operands for op in ops)


def _is_copied_in(value: OpResult) -> bool:
    is_scalar_constant = value.op.name in ("arith.constant", "ub.poison") and not is_tensor(value.type)
    return is_scalar_constant or value.op.name in ("tensor.empty", "tensor.extract_slice")


def _use_instead(op: Operation, values: dict[SSAValue, SSAValue]) -> None:
    for inner in op.walk():
        for position, operand in enumerate(inner.operands):
            if operand in values:
                inner.operands[position] = values[operand]


def _computing_in(op: Operation) -> Iterator[Operation]:
    """The ops whose locations say which nodes an op computes. A fused body has those of several."""
    if op.name in (*JOINS, "forest.walk"):
        yield op
    elif op.name.startswith("linalg."):
        yield from op.walk(region_first=True)
    else:
        yield from (
            found for inner in ops_in(op) if not inner.name.startswith("scf.") for found in _computing_in(inner)
        )


def _stem(sources: Collection[Attribute], ops: Collection[Operation]) -> str:
    """IR that was written by hand has no nodes, so its kernels are named for their kind."""
    if (node := next((x.desc.data for x in sources if isinstance(x, NameLoc) and x.desc.data), None)) is not None:
        return node
    if any(op.name.startswith("scf.") for op in ops):
        return "chain"
    structured = [op for op in map(Structured.of, ops) if op is not None]
    if any(op.is_contraction for op in structured):
        return "contraction"
    if any(op.reduction_loops for op in structured):
        return "reduction"
    return "copy" if all(op.only_moves_data for op in structured) else "elementwise"
