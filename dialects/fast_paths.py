"""Faster bodies for the few methods of xDSL in which every pass spends its time. They behave as xDSL's own do.

They use the private fields of the one release that Glow pins. test/unit/test_fast_paths.py holds them to the originals.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from operator import attrgetter
from typing import Any

from xdsl.dialects import builtin
from xdsl.ir import Attribute, Block, BlockArgument, Operation, OpResult, Region, SSAValue, core
from xdsl.irdl import IRDLOperation
from xdsl.irdl.operations import OptionalDef

_NOTHING: Any = core.SSAValues()
_FIELDS: dict[type, dict[str, str]] = {
    SSAValue: {"type": "_type"},
    OpResult: {"owner": "op"},
    BlockArgument: {"owner": "block"},
    core.Use: {"operation": "_operation", "index": "_index"},
    Operation: {"next_op": "_next_op", "prev_op": "_prev_op", "parent_node": "parent"},
    Block: {"args": "_args", "first_op": "_first_op", "last_op": "_last_op", "parent_node": "parent"},
    Region: {"parent_node": "parent"},
}
"""The properties that only read a field."""
_HASHED_OFTEN = (
    *(builtin.IntegerType, builtin.IndexType, builtin.TensorType, builtin.MemRefType, builtin.VectorType),
    *(builtin.IntegerAttr, builtin.FloatAttr, builtin.DenseArrayBase, builtin.ArrayAttr, builtin.AffineMapAttr),
)


@cache
def install() -> None:
    methods: dict[type, dict[str, object]] = {
        Operation: {"create": classmethod(_create), "walk": _walk},
        IRDLOperation: {"__post_init__": _add_defaults},
        core.BlockOps: {"__iter__": lambda self: _ops_from(self.block._first_op)},
        core.SSAValues: {"__getitem__": _value_at},
        core.OpOperands: {"__getitem__": _operand_at, "__setitem__": _set_operand},
    }
    for kind, fields in _FIELDS.items():
        methods.setdefault(kind, {}).update({name: property(attrgetter(field)) for name, field in fields.items()})
    for kind in _HASHED_OFTEN:
        methods[kind] = {"_hash": None, "__hash__": _remembering(kind.__hash__), "__getstate__": _without_hash}
    for kind in (SSAValue, core.Use, core._IRNode, Operation, IRDLOperation, Block, Region):
        methods.setdefault(kind, {}).update(__hash__=object.__hash__, __eq__=object.__eq__)
    for kind, members in methods.items():
        for name, member in members.items():
            setattr(kind, name, member)


def _create(
    kind: type[Operation],
    *,
    operands: Sequence[SSAValue] = (),
    result_types: Sequence[Attribute] = (),
    properties: Mapping[str, Attribute] = {},
    attributes: Mapping[str, Attribute] = {},
    location: builtin.LocationAttr | None = None,
    successors: Sequence[Block] = (),
    regions: Sequence[Region] = (),
) -> Operation:
    op = kind.__new__(kind)
    op._operands = core.SSAValues(operands) or _NOTHING
    uses: list[core.Use] = []
    for operand in op._operands:
        uses.append(core.Use(op, len(uses)))
        operand.add_use(uses[-1])
    op._operand_uses = tuple(uses)
    op.results = core.SSAValues([OpResult(type, op, index) for index, type in enumerate(result_types)])
    op.properties = dict(properties)
    op.attributes = dict(attributes)
    op.location = builtin.UNKNOWN_LOC if location is None else location
    op.regions = ()
    op.parent = op._next_op = op._prev_op = None
    if successors:
        op.successors = successors
    for region in regions:
        op.add_region(region)
    op.__post_init__()
    return op


def _add_defaults(op: IRDLOperation) -> None:
    properties, attributes = _defaults(type(op))
    for name, value in properties:
        op.properties.setdefault(name, value)
    for name, value in attributes:
        op.attributes.setdefault(name, value)
    # xDSL's ImplicitBuilder hooks into this.
    super(IRDLOperation, op).__post_init__()  # type: ignore[no-untyped-call]


@cache
def _defaults(kind: type[IRDLOperation]) -> list[list[tuple[str, Attribute]]]:
    """Of its required properties, and of its required attributes."""
    definition = kind.get_irdl_definition()
    return [
        [
            (name, x.default_value)
            for name, x in group.items()
            if x.default_value is not None and not isinstance(x, OptionalDef)
        ]
        for group in (definition.properties, definition.attributes)
    ]


_walk_in_any_order = Operation.walk


def _walk(op: Operation, *, reverse: bool = False, region_first: bool = False) -> Iterator[Operation]:
    if reverse or region_first:
        return _walk_in_any_order(op, reverse=reverse, region_first=region_first)
    return _walk_forwards(op, with_root=True)


def _walk_forwards(root: Operation, with_root: bool) -> Iterator[Operation]:
    """What follows an op or a block is looked up before that is given out, so the caller may erase it."""
    if with_root:
        yield root
    for region in root.regions:
        next_block = region._first_block
        while (block := next_block) is not None:
            next_block, next_op = block._next_block, block._first_op
            while (op := next_op) is not None:
                next_op = op._next_op
                yield op
                if op.regions:
                    yield from _walk_forwards(op, with_root=False)


def _ops_from(next_op: Operation | None) -> Iterator[Operation]:
    while (op := next_op) is not None:
        next_op = op._next_op
        yield op


def _value_at(values: tuple[SSAValue, ...], index: Any) -> object:
    found = tuple.__getitem__(values, index)
    return core.SSAValues(found) if type(index) is slice else found


def _operand_at(operands: core.OpOperands, index: Any) -> object:
    found = tuple.__getitem__(operands._op._operands, index)
    return core.SSAValues(found) if type(index) is slice else found


def _set_operand(operands: core.OpOperands, index: int, value: SSAValue) -> None:
    op = operands._op
    values, use = list(op._operands), op._operand_uses[index]
    values[index].remove_use(use)
    value.add_use(use)
    values[index] = value
    op._operands = core.SSAValues(values)


def _remembering(compute: Callable[[Any], int]) -> Callable[[Any], int]:
    """An attribute never changes, and its hash takes a call for each attribute inside it."""

    def remembered(attribute: Any) -> int:
        known: int | None = attribute._hash
        if known is None:
            known = compute(attribute)
            object.__setattr__(attribute, "_hash", known)
        return known

    return remembered


def _without_hash(attribute: Attribute) -> dict[str, object]:
    """For pickle, since another process hashes strings differently."""
    return {name: value for name, value in vars(attribute).items() if name != "_hash"}
