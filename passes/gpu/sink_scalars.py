from dataclasses import dataclass

from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, OpResult, SSAValue

from glow.dialects.attributes import get
from glow.dialects.emitter import Emitter
from glow.dialects.rewriting import erase_dead_ops, free_values, replace
from glow.dialects.shapes import SIZE_ATTRIBUTE, constant_int, producer
from glow.dialects.structured import Structured, Tracer
from glow.dialects.types import I1, INDEX
from glow.lowering.to_gpu.host import (
    blocks_on_host,
    computes_scalar,
    host_blocks,
    host_scalars,
    is_read,
    is_sequential,
    sources_of,
)
from glow.passes.base import FunctionPass
from glow.transforms.rebuilding import rebuild, rewritable


@dataclass(frozen=True)
class SinkScalars(FunctionPass):
    """Leaves the host nothing to read between launches that it can do without, since it would have to wait for the GPU.

    A scalar that comes from tensors is computed again inside each structured op or sequential loop that uses it. A
    check's condition goes into a tensor, and is read when the run has ended, unless data decides a size or a branch.
    Constants and sizes stay outside, and so does anything from a memref, and what the host needs anyway.

        %s = tensor.extract %scale[]
        %0 = linalg.generic ins(%x) { arith.mulf %e, %s }
    becomes
        %0 = linalg.generic ins(%x) { %s = tensor.extract %scale[]; arith.mulf %e, %s }
    """

    name = "sink-scalars"

    def run(self, function: FuncOp) -> None:
        sinker = _Sinker(function.body.blocks[0])
        for block in host_blocks(function):
            for op in list(block.ops):
                if op.name == "cf.assert":
                    sinker.move_check(op)
                elif (structured := rewritable(op)) and any(sinker.sinks(x.value) for x in structured.inputs):
                    replace(op, [rebuild(structured)])
        # Those leave scalars in the bodies of their new ops.
        for block in host_blocks(function):
            for op in list(block.ops):
                if op.regions and (Structured.of(op) is not None or is_sequential(op)):
                    for region in op.regions:
                        sinker.sink_into(region.block)
        erase_dead_ops(function)


class _Sinker:
    def __init__(self, entry: Block) -> None:
        self._entry, self._on_host = entry, host_scalars(entry)
        sizes = sources_of(*(x for op in entry.ops if SIZE_ATTRIBUTE in op.attributes for x in op.results))
        is_straight = len(blocks_on_host(entry)) == 1
        self._may_defer = is_straight and not any(map(is_read, self._on_host - sizes))
        """A size that is marked has had its checks. Any other that comes from data may need each of them first."""

    def sinks(self, value: SSAValue) -> bool:
        if not isinstance(value, OpResult) or not computes_scalar(value.op) or value.op.name == "arith.constant":
            return False
        return self._needs_data(value) or (value.type != INDEX and value not in self._on_host)

    def _needs_data(self, value: SSAValue) -> bool:
        return any(map(is_read, sources_of(value) - self._on_host))

    def move_check(self, check: Operation) -> None:
        condition = check.operands[0]
        if not self._needs_data(condition):
            return
        read = producer(condition, "tensor.extract")
        if read is not None and None not in map(constant_int, read.operands[1:]):
            flag = list(read.operands)
        else:
            flag = [Tracer(Emitter.at(check), []).generate([], condition)]
        is_deferred = self._may_defer and not any(map(is_read, sources_of(condition) & self._on_host))
        emit = Emitter(self._entry, check.location, self._entry.last_op) if is_deferred else Emitter.at(check)
        emit.check(emit.value("tensor.extract", flag, I1), get(check, "msg"))
        replace(check)

    def sink_into(self, body: Block) -> None:
        assert body.first_op is not None
        emit, inside = Emitter.at(body.first_op), dict[SSAValue, SSAValue]()

        def sink(value: SSAValue) -> None:
            if isinstance(value, OpResult) and value not in inside and self.sinks(value):
                for operand in value.op.operands:
                    sink(operand)
                emit.insert(value.op.clone(inside))

        for value in filter(self.sinks, free_values(body.ops)):
            sink(value)
            value.replace_uses_with_if(inside[value], lambda use: body.is_ancestor(use.operation))
