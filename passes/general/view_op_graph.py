import json
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import pairwise

from xdsl.ir import Attribute, BlockArgument, Operation

from glow.dialects.attributes import get
from glow.passes.base import OperationPass

Numbers = Mapping[Operation | BlockArgument, int]


@dataclass(frozen=True)
class ViewOpGraph(OperationPass):
    """Prints the ops and the values between them to standard error, as a graph for Graphviz. The IR stays as it is.

    An op with regions is a box around its ops. Types and attributes are cut off after `max-label-len` characters.

        glow-opt model.mlir --view-op-graph -o /dev/null 2> model.dot
        dot -Tsvg model.dot > model.svg
    """

    name = "view-op-graph"

    max_label_len: int = 20
    print_attrs: bool = True
    print_control_flow_edges: bool = False
    print_data_flow_edges: bool = True
    print_result_types: bool = True

    def run(self, root: Operation) -> None:
        nodes: list[Operation | BlockArgument] = [
            *root.walk(),
            *(argument for block in root.walk_blocks() for argument in block.args),
        ]
        numbers = {node: number for number, node in enumerate(nodes)}
        lines = [*self._nodes(root, numbers), *self._edges(root, numbers)]
        print("digraph G {", *(f"  {line}" for line in lines), "}", sep="\n", file=sys.stderr)

    def _nodes(self, op: Operation, numbers: Numbers) -> Iterator[str]:
        node = f"v{numbers[op]} [label = {_quoted(self._label(op))}, shape = box];"
        if not op.regions:
            yield node
            return
        yield f"subgraph cluster_{numbers[op]} {{"
        yield f"  {node}"
        for block in (block for region in op.regions for block in region.blocks):
            for argument in block.args:
                label = _quoted([f"arg{argument.index}", *self._types(argument.type)])
                yield f"  v{numbers[argument]} [label = {label}];"
            yield from (f"  {line}" for inner in block.ops for line in self._nodes(inner, numbers))
        yield "}"

    def _edges(self, root: Operation, numbers: Numbers) -> Iterator[str]:
        if self.print_data_flow_edges:
            for op in root.walk():
                for operand in op.operands:
                    source = numbers.get(operand if isinstance(operand, BlockArgument) else operand.owner)  # type: ignore[arg-type]
                    if source is not None:
                        yield f"v{source} -> v{numbers[op]};"
        if self.print_control_flow_edges:
            for block in root.walk_blocks():
                jumps = [(op, target.first_op) for op in block.ops for target in op.successors if target.first_op]
                for first, second in (*pairwise(block.ops), *jumps):
                    yield f"v{numbers[first]} -> v{numbers[second]} [style = dashed];"

    def _label(self, op: Operation) -> list[str]:
        lines = [get(op, "op_name__") or op.name, *self._types(*op.result_types)]
        if self.print_attrs:
            shown = (item for item in (op.properties | op.attributes).items() if item[0] != "op_name__")
            lines += (f"{name}: {self._shortened(value)}" for name, value in shown)
        return lines

    def _types(self, *types: Attribute) -> list[str]:
        return list(map(self._shortened, types)) if self.print_result_types else []

    def _shortened(self, attribute: Attribute) -> str:
        text = str(attribute)
        return text if len(text) <= self.max_label_len else f"{text[: self.max_label_len]}..."


def _quoted(lines: list[str]) -> str:
    return json.dumps("\n".join(lines), ensure_ascii=False)
