"""What a strategy writes a script with."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from xdsl.dialects.builtin import DYNAMIC_INDEX
from xdsl.ir import Attribute, Block, Operation, SSAValue

from glow.analysis.nests import Nest, nests_among
from glow.analysis.order import depth_first
from glow.dialects.affine import identity
from glow.dialects.attributes import get, int_array, to_attribute
from glow.dialects.emitter import Emitter
from glow.dialects.index import as_loop
from glow.dialects.rewriting import ops_in
from glow.dialects.structured import Structured
from glow.dialects.transform.ops import ANY_OP
from glow.transforms.flattening import flattened_loops

__all__ = ["Group", "Script"]

LABEL_ATTRIBUTE = "glow.label"
"""On a structured op: the name by which a script finds it and its tiles."""

Sizes = Mapping[int, int | SSAValue]
"""By loop of the root as it was at first: a size, or a handle to an op that computes one."""


def nests_in(parent: Operation) -> list[Nest]:
    """At any depth, in an order that follows from the dataflow."""
    nests: list[Nest] = []
    if not any(map(Structured.of, ops_in(parent))):
        return nests
    for block in (block for region in parent.regions for block in region.blocks):
        ops = depth_first(block)
        ending = {nest.last.op: nest for nest in nests_among(ops)}
        for op in ops:
            nests += [ending[op]] if op in ending else nests_in(op) if op.name.startswith("scf.") else []
    return nests


def label_ops(nests: Sequence[Nest]) -> None:
    """Gives a label to each op that has none."""
    taken = {get(op, LABEL_ATTRIBUTE) for nest in nests for op in nest.ops}
    for number, nest in enumerate(nests, 1):
        for member, role in ((nest.init, "init"), (nest.root, kind_of(nest.root)), (nest.epilogue, "epilogue")):
            if member is not None and LABEL_ATTRIBUTE not in member.op.attributes:
                label = role if len(nests) == 1 else f"{role}_{number}"
                while label in taken:
                    label += "_"
                member.op.attributes[LABEL_ATTRIBUTE] = to_attribute(label)


def kind_of(op: Structured) -> str:
    if op.reduction_loops:
        return "contraction" if op.is_contraction else "reduction"
    return "copy" if op.only_moves_data else "elementwise"


class Script:
    """Appends ops to a sequence that takes one handle, `root`, which stands for the kernel.

    >>> script = Script()
    >>> sums = script.match("contraction", script.root)
    >>> tile, steps = script.op("structured.tile_using_for", [sums], "tile", "steps", static_sizes=[0, 0, 1])
    """

    def __init__(self) -> None:
        self.block = Block(arg_types=[ANY_OP])
        self.root = self.block.args[0]
        self.root.name_hint = "kernel"
        self._emit = Emitter(self.block)

    def op(self, name: str, operands: Sequence[SSAValue], *results: str, **attributes: object) -> Sequence[SSAValue]:
        """Appends `transform.<name>`, and gives its handles. `results` are their names."""
        properties = {key: to_attribute(value) for key, value in attributes.items()}
        handles = self._emit.op(f"transform.{name}", operands, [ANY_OP] * len(results), **properties).results
        for handle, hint in zip(handles, results):
            handle.name_hint = hint.rstrip("_0123456789")
        return handles

    def match(self, label: str, within: SSAValue) -> SSAValue:
        """A handle to the ops with this `glow.label`."""
        return self.op("structured.match", [within], label, op_attrs={LABEL_ATTRIBUTE: label})[0]

    def canonicalize(self) -> None:
        patterns = Emitter(Block())
        patterns.op("transform.apply_patterns.canonicalization")
        self._emit.op("transform.apply_patterns", [self.root], (), patterns.block)


@dataclass(frozen=True)
class Member:
    """An op of a nest, as the script has it so far."""

    label: str
    handle: SSAValue
    loops: tuple[int | None, ...]
    """For each of its loops, which of the root's original ones that is."""

    def per_loop(self, sizes: Sizes) -> tuple[Attribute, list[SSAValue]]:
        """As an op of the script lists them."""
        given = [0 if position is None else sizes.get(position, 0) for position in self.loops]
        static = int_array(size if isinstance(size, int) else DYNAMIC_INDEX for size in given)
        return static, [size for size in given if not isinstance(size, int)]

    def order_for(self, first: Sequence[int]) -> list[int]:
        """Its own loops, with these of the root's at the front."""
        leading = [self.loops.index(position) for position in first]
        return [*leading, *(own for own in range(len(self.loops)) if own not in leading)]


@dataclass
class Group:
    """Ops that a script tiles together. Each is the one user of the one before it.

    >>> matmul.attributes["glow.label"] = to_attribute("contraction")
    >>> group = Group.matching(Script(), Nest(Structured.of(matmul)))
    >>> (tasks,) = group.tile({0: 2, 1: 8}, "tasks", in_parallel=True)
    >>> group.vectorize()
    """

    script: Script
    members: list[Member]
    root_position: int
    """Where the nest's root is among the `members`."""

    @staticmethod
    def matching(script: Script, nest: Nest) -> Group:
        """The ops of a nest, which the script finds by their labels."""
        own = identity(len(nest.root.extents))
        points = [
            *([nest.init_point(own)] if nest.init else []),
            own,
            *([nest.epilogue_point(own)] if nest.epilogue else []),
        ]
        labels = [get(op, LABEL_ATTRIBUTE) for op in nest.ops]
        members = [Member(x, script.match(x, script.root), tuple(map(as_loop, y))) for x, y in zip(labels, points)]
        return Group(script, members, int(nest.init is not None))

    @property
    def root(self) -> Member:
        """The nest's root. Its `handle` stands for that op as the script has it so far."""
        return self.members[self.root_position]

    @property
    def last(self) -> Member:
        return self.members[-1]

    def apart(self) -> list[Group]:
        """A group for each op, by which it is tiled without the others."""
        return [Group(self.script, [member], 0) for member in self.members]

    def found_in(self, within: SSAValue) -> Group:
        members = [replace(member, handle=self.script.match(member.label, within)) for member in self.members]
        return replace(self, members=members)

    def update(self, position: int, handle: SSAValue) -> None:
        """Gives a member a new handle, after a step that was not the group's has consumed the old one."""
        self.members[position] = replace(self.members[position], handle=handle)

    def transform_root(self, name: str, **attributes: object) -> None:
        self.update(self.root_position, self.script.op(name, [self.root.handle], self.root.label, **attributes)[0])

    def flatten(self, loops: Sequence[int], reductions: Sequence[int]) -> None:
        """The first of the loops then stands for them all."""
        before, after = self.members[: self.root_position], self.members[self.root_position + 1 :]
        names = (before[0].label if before else "none", self.root.label, after[0].label if after else "none")
        init, root, epilogue = self.script.op("glow.flatten_loops", [self.root.handle], *names, loops=loops)
        kept = tuple(flattened_loops(len(self.root.loops), loops))
        parallel = tuple(position for position in kept if position not in reductions)
        self.members = [
            *(Member(member.label, init, parallel) for member in before),
            Member(self.root.label, root, kept),
            *(Member(member.label, epilogue, parallel) for member in after),
        ]

    def put_last(self, loop: int, passing: Sequence[int]) -> None:
        """Moves a loop of each op behind all those that it has of `passing`."""
        for position, member in enumerate(self.members):
            if loop in member.loops and any(
                x is None or x in passing for x in member.loops[member.loops.index(loop) + 1 :]
            ):
                order = sorted(range(len(member.loops)), key=lambda own: member.loops[own] == loop)
                attributes = {"iterator_interchange": int_array(order)}
                (handle,) = self.script.op("structured.interchange", [member.handle], member.label, **attributes)
                self.members[position] = Member(member.label, handle, tuple(member.loops[own] for own in order))

    def tile(self, sizes: Sizes, name: str, in_parallel: bool = False, **attributes: object) -> Sequence[SSAValue]:
        """Tiles the last op, with the loops in the order of `sizes`, and fuses the others. Gives the loops."""
        sizes = {position: size for position, size in sizes.items() if position in self.last.loops}
        if not sizes:
            return ()
        (static, dynamic), order = self.last.per_loop(sizes), self.last.order_for(list(sizes))
        if order[: len(sizes)] != sorted(order[: len(sizes)]):
            attributes["interchange"] = int_array(order)
        attributes["static_tile_sizes" if in_parallel else "static_sizes"] = static
        kind, names = ("forall", [name]) if in_parallel else ("for", [name] * len(sizes))
        operands = [self.last.handle, *dynamic]
        tile, *loops = self.script.op(f"structured.tile_using_{kind}", operands, self.last.label, *names, **attributes)
        self.update(-1, tile)
        return [self.fuse_into(loops[0], name), *loops[1:]]

    def fuse_into(self, container: SSAValue, name: str) -> SSAValue:
        """Moves the other ops after the last, which is in the container already."""
        for position, member in reversed(list(enumerate(self.members[:-1]))):
            operands = [member.handle, container]
            fused, container = self.script.op("structured.fuse_into_containing_op", operands, member.label, name)
            self.update(position, fused)
        return container

    def vectorize(self) -> None:
        """Vectorises each op."""
        for member in self.members:
            self.script.op("structured.vectorize", [member.handle])
