"""Makes one loop of several parallel ones, so that a tile's rows can run on from one line of an image into the next.

    %0 = linalg.generic ...convolution, over (y, x, filter, ...)... -> tensor<7x7x64xf32>
becomes, for the loops [0, 1],
    %flat = linalg.generic ...convolution, over (row, filter, ...)... -> tensor<49x64xf32>
    %0 = tensor.expand_shape %flat [[0, 1], [2]]

A reduction takes its init and its epilogue along, so that the three can still be fused.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.ir import Operation, SSAValue

from glow.analysis.nests import Nest
from glow.dialects import shaped
from glow.dialects.emitter import Emitter
from glow.dialects.index import Dim, Shape, as_loop, delinearize, loop, loops_in, product
from glow.dialects.shapes import producer
from glow.dialects.structured import Access, Structured, Tracer, transposed
from glow.dialects.tracing import remembering_traces
from glow.dialects.types import element_type, is_row_major, is_tensor, sizes, static_layout
from glow.transforms.base import require, require_regular, transformation
from glow.transforms.editing import discard, replay


def flattened_loops(count: int, loops: Sequence[int]) -> list[int]:
    """For each loop of the new op, the old one that it stands for. The first of `loops` stands for them all.

    The new init and epilogue have the parallel ones of these.
    """
    return [position for position in range(count) if position == loops[0] or position not in loops]


def can_flatten(op: Structured, loops: Sequence[int]) -> bool:
    """A buffer cannot be given another layout, so its axes must already lie side by side."""
    return is_tensor(op.output.value.type) or _merged_axes(op.output, loops) is not None


@transformation("glow.flatten_loops")
@remembering_traces()
def flatten_loops(op: Structured, loops: Sequence[int]) -> tuple[Operation | None, Operation, Operation | None]:
    """The last of `loops` moves fastest. It gives the new init, the new op and the new epilogue."""
    require_regular(op)
    are_parallel = len(set(loops) & set(op.parallel_loops)) == len(loops) > 0
    require(are_parallel, f"the loops must be some of its parallel ones, {op.parallel_loops}")
    require(can_flatten(op, loops), "these axes of its output are not contiguous in memory")
    nest = Nest.around(op)
    flattener = _Flattener(Emitter.at(nest.last.op), op, list(loops))
    if not is_tensor(op.output.value.type):
        root = flattener.rebuilt(op, None)
        discard(op.op)
        return None, root, None

    # The rows lie where the last op's output has the first of them.
    walked = [x for x in map(as_loop, nest.written.subscripts) if x is not None]
    walked = [*(position for position in op.parallel_loops if position not in walked), *walked]
    layout = [position for position in walked if position in flattener.kept]
    unfolded = [position for kept in layout for position in (loops if kept == loops[0] else [kept])]
    emit, shape = flattener.emit, [flattener.extent(position) for position in layout]
    subscripts = tuple(loop(flattener.kept.index(position)) for position in layout)

    start = shaped.empty(emit, shape, element_type(op.output.value.type))
    init = epilogue = None
    if nest.init is not None:
        init = flattener.rebuilt_beside(nest.init, nest.init_point(flattener.point), start, layout)
        start = init.results[0]
    elif not op.is_elementwise:
        start = flattener.copied(op.output.at(flattener.point), start, layout)
    root = flattener.rebuilt(op, Access(start, subscripts))
    if nest.epilogue is not None:
        flattener.moved[Access(op.op.results[0], op.output.at(flattener.point).subscripts)] = (root.results[0], layout)
        target = shaped.empty(emit, shape, element_type(nest.epilogue.output.value.type))
        epilogue = flattener.rebuilt_beside(nest.epilogue, nest.epilogue_point(flattener.point), target, layout)

    restored = shaped.reshape(
        emit, (epilogue or root).results[0], [op.extents[position] for position in unfolded], shape
    )
    if unfolded != walked:
        restored = transposed(emit, restored, [unfolded.index(position) for position in walked])
    old = nest.last.op.results[0]
    whole = [1 if as_loop(x) is None else op.extents[as_loop(x) or 0] for x in nest.written.subscripts]
    restored = shaped.reshape(emit, restored, whole, [op.extents[position] for position in walked])
    discard(nest.last.op, [shaped.cast(emit, restored, old.type)])
    return init, root, epilogue


@dataclass
class _Flattener:
    emit: Emitter
    root: Structured
    loops: list[int]

    def __post_init__(self) -> None:
        self.kept = flattened_loops(len(self.root.extents), self.loops)
        self.point = tuple(map(loop, range(len(self.root.extents))))
        """Subscripts in the old root's loops serve to name what is read."""
        self.moved: dict[Access, tuple[SSAValue, list[int]]] = {}
        self._collapsed: dict[tuple[SSAValue, int], SSAValue] = {}

    def extent(self, position: int) -> Dim:
        return product(self.root.extents[x] for x in (self.loops if position == self.loops[0] else [position]))

    def rebuilt(self, op: Structured, output: Access | None) -> Operation:
        tracer, point = self._tracer(self.kept)
        own = output or self._moved(op.output, self.kept, point)
        return self._replay(op, self.point, tracer, point, self.kept, own)

    def rebuilt_beside(self, op: Structured, own: Sequence[Dim], target: SSAValue, layout: list[int]) -> Operation:
        """An init or an epilogue, whose point is `own` in terms of the old root's loops."""
        kept = [position for position in self.kept if not self.root.is_reduction[position]]
        tracer, point = self._tracer(kept)
        return self._replay(op, own, tracer, point, kept, _laid_out(target, layout, kept))

    def copied(self, source: Access, target: SSAValue, layout: list[int]) -> SSAValue:
        kept = [position for position in self.kept if not self.root.is_reduction[position]]
        tracer, point = self._tracer(kept)
        element = tracer.read(self._moved(source, kept, point))
        return tracer.finish([_laid_out(target, layout, kept)], [element]).results[0]

    def _tracer(self, kept: list[int]) -> tuple[Tracer, Shape]:
        """A tracer with these loops, and the old root's point in terms of them."""
        extents, kinds = list(map(self.extent, kept)), [self.root.is_reduction[position] for position in kept]
        tracer = Tracer.with_loops(self.emit, extents, kinds)
        known: dict[int, Dim] = dict(zip(kept, tracer.point))
        known |= zip(self.loops, delinearize(known[self.loops[0]], [self.root.extents[x] for x in self.loops]))
        return tracer, tuple(known.get(position, 0) for position in range(len(self.root.extents)))

    def _replay(
        self, op: Structured, own: Sequence[Dim], tracer: Tracer, point: Shape, kept: list[int], output: Access
    ) -> Operation:
        here = Access(output.value, tuple(own)).at(point).subscripts
        moved = {x.at(here): self._moved(x.at(own), kept, point) for x in op.read_inputs}
        return replay(op, tracer, here, [output], lambda access: moved.get(access, access))

    def _moved(self, access: Access, kept: list[int], point: Shape) -> Access:
        """Where the new op finds what the old one read. Axes that lie side by side become one, with no division."""
        if access in self.moved:
            return _laid_out(*self.moved[access], kept)
        first, subscripts = _merged_axes(access, self.loops), access.at(point).subscripts
        if first is None:
            return Access(access.value, subscripts)
        last = first + len(self.loops)
        if (access.value, first) not in self._collapsed:
            groups = [[axis] for axis in range(len(subscripts))]
            groups[first:last] = [list(range(first, last))]
            self._collapsed[access.value, first] = shaped.collapse(self.emit, access.value, groups)
        row = loop(kept.index(self.loops[0]))
        return Access(self._collapsed[access.value, first], (*subscripts[:first], row, *subscripts[last:]))


def _laid_out(value: SSAValue, layout: list[int], kept: list[int]) -> Access:
    return Access(value, tuple(loop(kept.index(position)) for position in layout))


def _merged_axes(access: Access, loops: Sequence[int]) -> int | None:
    """The first of the axes that these loops index, if collapsing those is free."""
    axes = [axis for axis, subscript in enumerate(access.subscripts) if loops_in([subscript]) & set(loops)]
    if not axes or access.subscripts[axes[0] : axes[-1] + 1] != tuple(map(loop, loops)):
        return None
    if is_tensor(access.value.type):
        return None if producer(access.value, "tensor.extract_slice") else axes[0]
    strides, shape = static_layout(access.value.type)[0], sizes(access.value.type)
    are_dense = (strides[x - 1] == (strides[x] or 0) * (shape[x] or 0) != 0 for x in axes[1:])
    return axes[0] if is_row_major(access.value.type) or all(are_dense) else None
