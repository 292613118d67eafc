"""Finds which kernels of two builds do the same work, and which of those have changed."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from glow.apps.timing.stamps import Step
from glow.dialects.module import functions, is_kernel
from glow.dialects.rewriting import fingerprint


@dataclass(frozen=True)
class RecordCode(ModulePass):
    """Takes down what each kernel has become. It changes nothing."""

    name = "record-code"

    code: dict[str, Hashable] = field(default_factory=dict)

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for kernel in filter(is_kernel, functions(op)):
            self.code[kernel.sym_name.data] = fingerprint(kernel, "sym_name")


@dataclass(frozen=True)
class Side:
    steps: Sequence[Step]
    code: dict[str, Hashable]

    def code_of(self, positions: Sequence[int]) -> Hashable:
        kernels = (kernel for position in positions for kernel in self.steps[position].kernels)
        return frozenset(Counter(map(self.code.get, kernels)).items())


@dataclass
class Group:
    """The positions of steps that compute the same nodes in the two builds."""

    default: list[int] = field(default_factory=list)
    edited: list[int] = field(default_factory=list)


def changed_groups(default: Side, edited: Side, all_may_differ: bool = False) -> list[Group]:
    """Layers that are alike, and have changed alike, make one group."""
    alike = defaultdict[Hashable, Group](Group)
    for group in _groups(default.steps, edited.steps):
        before, after = default.code_of(group.default), edited.code_of(group.edited)
        if all_may_differ or before != after:
            alike[before, after].default += group.default
            alike[before, after].edited += group.edited
    return list(alike.values())


def _groups(default: Sequence[Step], edited: Sequence[Step]) -> list[Group]:
    """The smallest groups of which no two share a node."""
    found: list[tuple[set[str], Group]] = []
    singles = [(step, Group(default=[position])) for position, step in enumerate(default)]
    singles += [(step, Group(edited=[position])) for position, step in enumerate(edited)]
    for step, group in singles:
        nodes = set(step.node_names or [step.name])
        sharing = [entry for entry in found if not nodes.isdisjoint(entry[0])]
        found = [entry for entry in found if nodes.isdisjoint(entry[0])]
        for other_nodes, other in sharing:
            nodes |= other_nodes
            group = Group(sorted(group.default + other.default), sorted(group.edited + other.edited))
        found.append((nodes, group))
    return [group for _, group in found]
