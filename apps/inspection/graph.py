"""A module of any tensor-level stage as nodes and edges. Constants are not nodes: each is listed with its user."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from xdsl.dialects.builtin import ModuleOp, TensorType
from xdsl.ir import Attribute, Block, Operation, SSAValue

from glow.dialects.attributes import from_attribute, get
from glow.dialects.locations import names_of
from glow.dialects.module import entry_function, functions, interface_of, is_kernel
from glow.dialects.onnx.ops import NONE, OnnxOp
from glow.dialects.rewriting import free_values
from glow.dialects.structured import Structured
from glow.dialects.types import dtype_of, element_type, is_tensor, sizes
from glow.passes.partitioning.nodes import is_constant, operator_of
from glow.support.interface import format_shape

SHOWN_CHARACTERS = 120
HEAVY = ("Conv", "MatMul", "Gemm", "Attention", "LSTM", "GRU", "RNN", "Einsum", "contraction")
MOVING = (
    *("Reshape", "Transpose", "Flatten", "queeze", "Concat", "Split", "Slice", "Gather", "Pad", "Shape", "Expand"),
    *("Cast", "Identity", "Tile", "copy", "tensor."),
)


@dataclass(eq=False)
class Node:
    operator: str
    name: str
    type: str
    """Of its result."""
    kind: str
    """For its colour: end, heavy, moving or plain."""
    details: list[str] = field(default_factory=list)
    sources: list[Node] = field(default_factory=list)
    group: Group | None = None
    op: Operation | None = None


@dataclass(frozen=True, eq=False)
class Group:
    """Nodes that become one kernel."""

    name: str


def graph_of(module: ModuleOp) -> list[Node]:
    """Each node comes after its sources. The ops of a kernel, a loop or a branch are nodes too."""
    entry, interface, builder = entry_function(module), interface_of(module), _Builder(module)
    if len(interface.inputs) != len(entry.args) or len(interface.outputs) != len(entry.function_type.outputs):
        interface = interface.flattened
    for info, argument in zip(interface.inputs, entry.args):
        builder.makers[argument] = [
            builder.add(Node("input", info.name, f"{info.dtype} {format_shape(info.shape)}", "end"))
        ]
    for block in entry.body.blocks:
        results = builder.visit(block, None, ())
    for info, value in zip(interface.outputs, results):
        builder.add(Node("output", info.name, _spelt(value.type), "end", sources=builder.makers_of([value])))
    return builder.nodes


def groups_of(nodes: Sequence[Node]) -> dict[Group, list[Node]]:
    """A kernel of one node has fused nothing."""
    groups: dict[Group, list[Node]] = {}
    for node in nodes:
        if node.group:
            groups.setdefault(node.group, []).append(node)
    return {group: members for group, members in groups.items() if len(members) > 1}


def _spelt(type: Attribute) -> str:
    is_known = isinstance(type, TensorType) and element_type(type).name not in ("onnx.String", "index")
    return f"{dtype_of(element_type(type))} {format_shape(sizes(type))}" if is_known else str(type)


class _Builder:
    def __init__(self, module: ModuleOp) -> None:
        self.nodes: list[Node] = []
        self.makers: dict[SSAValue, list[Node]] = {}
        self._functions = {function.sym_name.data: function for function in functions(module)}

    def add(self, node: Node) -> Node:
        self.nodes.append(node)
        return node

    def makers_of(self, values: Iterable[SSAValue]) -> list[Node]:
        return list(dict.fromkeys(node for value in values for node in self.makers.get(value, ())))

    def visit(self, block: Block, group: Group | None, callers: tuple[str, ...]) -> Sequence[SSAValue]:
        """Gives what the block yields."""
        *ops, terminator = block.ops
        for op in ops:
            callee = get(op, "callee") if op.name == "func.call" else None
            if callee in self._functions and callee not in callers and len(self._functions[callee].body.blocks) == 1:
                function = self._functions[callee]
                self.makers.update((x, self.makers_of([y])) for x, y in zip(function.args, op.operands))
                first, inner = len(self.nodes), Group(f"@{callee}") if is_kernel(function) else group
                results = self.visit(function.body.block, inner, (*callers, callee))
                self.makers.update((x, self.makers_of([y])) for x, y in zip(op.results, results))
                # Identical kernels were merged, so the names inside one are those of its first use.
                for node in self.nodes[first:] if is_kernel(function) else ():
                    node.name = ", ".join(filter(None, names_of(op)))
            elif not is_constant(op):
                self.makers.update(dict.fromkeys(op.results, self._visit_op(op, group, callers)))
        return terminator.operands

    def _visit_op(self, op: Operation, group: Group | None, callers: tuple[str, ...]) -> list[Node]:
        has_subgraphs = op.name.startswith(("onnx.", "scf."))
        sources = self.makers_of(op.operands if has_subgraphs else free_values([op]))
        for block in (block for region in op.regions for block in region.blocks) if has_subgraphs else ():
            self.makers.update(dict.fromkeys(block.args, self.makers_of(op.operands)))
            sources = list(dict.fromkeys([*sources, *self.makers_of(self.visit(block, group, callers))]))
        # Sizes and subscripts are arithmetic on scalars, which would bury the tensors' ops.
        if not isinstance(op, OnnxOp) and (op.name == "tensor.empty" or not any(map(is_tensor, op.result_types))):
            return sources
        operator, types = _operator(op), ", ".join(_spelt(type) for type in op.result_types if type != NONE)
        kinds = (kind for kind, words in (("heavy", HEAVY), ("moving", MOVING)) if any(x in operator for x in words))
        name = ", ".join(filter(None, names_of(op)))
        return [self.add(Node(operator, name, types, next(kinds, "plain"), self._details(op), sources, group, op))]

    def _details(self, op: Operation) -> list[str]:
        lines = [
            f"operand {position}: {_spelt(x.type)}{'' if self.makers.get(x) else ', constant'}"
            for position, x in enumerate(op.operands)
            if x.type != NONE
        ]
        if structured := Structured.of(op):
            lines.append(f"body: {', '.join(inner.name for inner in structured.body.ops if inner.results)}")
        for name, attribute in op.attributes.items():
            lines.append(f"{name} = {from_attribute(attribute)}"[:SHOWN_CHARACTERS])
        return lines


def _operator(op: Operation) -> str:
    if op.name != "linalg.generic" or (structured := Structured.of(op)) is None:
        return operator_of(op)
    if structured.reduction_loops:
        return "contraction" if structured.is_contraction else "reduction"
    return "copy" if structured.only_moves_data else "elementwise"
