"""Sends a kernel's IR to a worker. Parsing its text there would take a sixth as long as lowering it.

Ops refer to each other in long chains, on which `pickle` would overflow the stack, so they travel as nested lists.
"""

import pickle
from collections.abc import Iterable
from typing import Any

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Operation, Region, SSAValue

from glow.dialects.context import op_class


def pickled(module: ModuleOp) -> bytes:
    """Its ops are Glow's own, and none of them jumps to another block."""
    numbers: dict[SSAValue, int] = {}

    def numbered(values: Iterable[SSAValue]) -> list[int]:
        return [numbers.setdefault(value, len(numbers)) for value in values]

    def of_op(op: Operation) -> object:
        regions = [list(map(of_block, region.blocks)) for region in op.regions]
        own = {"properties": op.properties, "attributes": op.attributes, "location": op.location}
        return op.name, own, op.result_types, numbered(op.results), numbered(op.operands), regions

    def of_block(block: Block) -> object:
        return block.arg_types, numbered(block.args), list(map(of_op, block.ops))

    return pickle.dumps(of_op(module))


def unpickled(data: bytes) -> ModuleOp:
    values: dict[int, SSAValue] = {}

    def to_op(name: str, own: Any, types: Any, results: list[int], operands: list[int], regions: Any) -> Operation:
        bodies = [Region([to_block(*block) for block in region]) for region in regions]
        op = op_class(name).create(operands=[values[x] for x in operands], result_types=types, regions=bodies, **own)
        values.update(zip(results, op.results))
        return op

    def to_block(types: Any, arguments: list[int], ops: Any) -> Block:
        block = Block(arg_types=types)
        values.update(zip(arguments, block.args))
        block.add_ops([to_op(*op) for op in ops])
        return block

    module = to_op(*pickle.loads(data))
    assert isinstance(module, ModuleOp)
    return module
