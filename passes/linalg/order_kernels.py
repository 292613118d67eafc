from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Operation, OpResult, SSAValue
from xdsl.passes import ModulePass

from glow.dialects.attributes import get
from glow.dialects.module import functions, is_kernel
from glow.dialects.rewriting import ancestor_in, blocks_in, users
from glow.dialects.types import byte_size, is_static, is_tensor

VIEWS = ("tensor.collapse_shape", "tensor.expand_shape", "tensor.cast")


@dataclass(frozen=True)
class OrderKernels(ModulePass):
    """Reorders calls of kernels so that fewer bytes are live at once, which shrinks the arena.

    A kernel runs when its result is first needed, or as soon as it can if it frees more memory than it takes. Nothing
    moves past a check or a loop, and the order stays unless the peak falls.

        %a = func.call @grow(%x)
        %b = func.call @grow(%y)
        %c = func.call @shrink(%a)
        %d = func.call @shrink(%b)
    becomes
        %a = func.call @grow(%x)
        %c = func.call @shrink(%a)
        %b = func.call @grow(%y)
        %d = func.call @shrink(%b)
    """

    name = "order-kernels"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        kernels = {function.sym_name.data for function in functions(op) if is_kernel(function)}
        for block in (block for f in functions(op) if not is_kernel(f) for block in blocks_in(f)):
            for stretch in list(_stretches(block, kernels)):
                lifetimes, end = _Lifetimes(stretch), stretch[-1].next_op
                order = lifetimes.frugal_order()
                if end is not None and lifetimes.peak(order) < lifetimes.peak(stretch):
                    for moved in order:
                        moved.detach()
                        block.insert_op_before(moved, end)


def _stretches(block: Block, kernels: set[str]) -> Iterator[list[Operation]]:
    """The runs of ops that may be put in any order."""
    stretch: list[Operation] = []
    for op in block.ops:
        if op.name in (*VIEWS, "arith.constant") or (op.name == "func.call" and get(op, "callee") in kernels):
            stretch.append(op)
        elif stretch:
            yield stretch
            stretch = []


def _storage(value: SSAValue) -> SSAValue:
    while isinstance(value, OpResult) and value.op.name in VIEWS:
        value = value.op.operands[0]
    return value


class _Lifetimes:
    def __init__(self, ops: Sequence[Operation]) -> None:
        self.ops, self.positions = ops, {op: position for position, op in enumerate(ops)}
        made = (result for op in ops if op.name == "func.call" for result in op.results)
        self.bytes = dict[SSAValue, int](
            (x, byte_size(x.type)) for x in made if is_tensor(x.type) and is_static(x.type)
        )
        self.reads = {op: {x for x in map(_storage, op.operands) if x in self.bytes} for op in ops}
        block = ops[0].parent
        assert block is not None
        self.following = {op: [ancestor_in(block, user) for x in op.results for user in users(x)] for op in ops}
        self.exits = [op for op in ops if not all(user in self.positions for user in self.following[op] or [None])]
        # What is needed after the stretch has a reader that never comes.
        self.readers = Counter([x for op in ops for x in self.reads[op]])
        self.readers.update(_storage(x) for op in self.exits for x in op.results)

    def _taken(self, op: Operation) -> int:
        return sum(self.bytes.get(result, 0) for result in op.results)

    def _freed(self, op: Operation, readers: Counter[SSAValue]) -> int:
        return sum(self.bytes[value] for value in self.reads[op] if readers[value] == 1)

    def peak(self, order: Sequence[Operation]) -> int:
        readers, live, peak = self.readers.copy(), 0, 0
        for op in order:
            peak = max(peak, live + self._taken(op))
            live += self._taken(op) - self._freed(op, readers)
            readers.subtract(self.reads[op])
        return peak

    def frugal_order(self) -> list[Operation]:
        readers, done = self.readers.copy(), dict[Operation, None]()

        def missing(op: Operation) -> list[Operation]:
            sources = (x.op for x in op.operands if isinstance(x, OpResult))
            return [source for source in sources if source in self.positions and source not in done]

        def is_due(op: Operation) -> bool:
            is_ready = all(source.name == "arith.constant" for source in missing(op))
            return is_ready and (op.name in VIEWS or self._freed(op, readers) > self._taken(op))

        stack = self.exits[::-1]
        while stack:
            if stack[-1] in done:
                stack.pop()
            elif waiting := missing(op := stack[-1]):
                # What has the longest way to go comes first, so that the other operands do not wait for it.
                stack += sorted(waiting, key=self.positions.__getitem__)
            else:
                done[op] = None
                readers.subtract(self.reads[op])
                later = self.following[op] if op.name != "arith.constant" else []
                stack += [user for user in later if user in self.positions and is_due(user)]
        return list(done)
