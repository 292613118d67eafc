"""Faster bodies for the few methods of xDSL in which every pass spends its time. They behave as xDSL's own do.

They use the private fields of the one release that Glow pins. test/unit/test_fast_paths.py holds them to the originals.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property, lru_cache
from operator import attrgetter
from typing import Any, Protocol

from xdsl.dialects import builtin
from xdsl.ir import Attribute, Block, BlockArgument, Operation, OpResult, Region, SSAValue, core
from xdsl.ir.affine import AffineMap
from xdsl.irdl import IRDLOperation
from xdsl.irdl.operations import OptionalDef

REMEMBERED_ARRAYS = 4096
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
    *(builtin.Float32Type, builtin.DenseIntOrFPElementsAttr, AffineMap),
)
_type_of = attrgetter("_type")


class _WithoutVirtualSubclasses(type(Protocol)):  # type: ignore[misc]
    """With this metaclass, `isinstance` looks only at the bases. `ABCMeta` would ask every subclass in turn."""

    __instancecheck__ = type.__instancecheck__
    __subclasscheck__ = type.__subclasscheck__


@cache
def install() -> None:
    # Ops that the user made before Glow was loaded have no view of their operands yet.
    late_view = cached_property(core.OpOperands)
    late_view.__set_name__(Operation, "_operand_view")
    methods: dict[type, dict[str, object]] = {
        Operation: {
            "create": classmethod(_create),
            "walk": _walk,
            "operands": property(attrgetter("_operand_view"), _set_operands),
            "_operand_view": late_view,
            "operand_types": property(lambda op: tuple(map(_type_of, op._operands))),
            "result_types": property(lambda op: tuple(map(_type_of, op.results))),
            "parent_op": _parent_op,
        },
        IRDLOperation: {"__post_init__": _add_defaults},
        SSAValue: {"replace_all_uses_with": _replace_all_uses, "erase": _erase_value},
        Block: {"add_op": _add_op, "insert_op_before": _insert_op_before, "ops": property(core.BlockOps)},
        Region: {"block": property(_only_block), "blocks": property(core.RegionBlocks)},
        core.BlockOps: {"__iter__": lambda self: _ops_from(self.block._first_op)},
        core.RegionBlocks: {"__iter__": lambda self: _blocks_from(self._region._first_block)},
        builtin.DenseArrayBase: {"get_values": lru_cache(REMEMBERED_ARRAYS)(builtin.DenseArrayBase.get_values)},
        core.SSAValues: {"__getitem__": _value_at},
        core.OpOperands: {
            "__getitem__": _operand_at,
            "__setitem__": _set_operand,
            # As a property, a method of the tuple runs without a call of Python code.
            "__iter__": property(attrgetter("_op._operands.__iter__")),
            "__len__": property(attrgetter("_op._operands.__len__")),
        },
    }
    for kind, fields in _FIELDS.items():
        methods.setdefault(kind, {}).update({name: property(attrgetter(field)) for name, field in fields.items()})
    for kind in _HASHED_OFTEN:
        methods.setdefault(kind, {}).update(_remembering(kind.__hash__))
    for kind in (SSAValue, core.Use, core._IRNode, Operation, IRDLOperation, Block, Region):
        methods.setdefault(kind, {}).update(__hash__=object.__hash__, __eq__=object.__eq__)
    for kind in (found for root in (Attribute, core._IRNode, SSAValue) for found in _with_subclasses(root)):
        methods.setdefault(kind, {}).update(__class__=_WithoutVirtualSubclasses)
    for kind, members in methods.items():
        for name, member in members.items():
            setattr(kind, name, member)


def _with_subclasses(kind: type) -> list[type]:
    children: list[type] = kind.__subclasses__()
    return [kind, *(found for child in children for found in _with_subclasses(child))]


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
    _use(op, operands)
    if len(result_types) == 1:
        op.results = core.SSAValues((OpResult(result_types[0], op, 0),))
    else:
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


def _use(op: Any, operands: Iterable[SSAValue]) -> None:
    """Gives operands to an op that uses none."""
    op._operands = values = core.SSAValues(operands) or _NOTHING
    uses: list[core.Use] = []
    for value in values:
        following = value.first_use
        value.first_use = use = core.Use(op, len(uses), None, following)
        if following is not None:
            following._prev_use = use
        uses.append(use)
    op._operand_uses = tuple(uses)
    op._operand_view = core.OpOperands(op)


def _set_operands(op: Operation, operands: Iterable[SSAValue]) -> None:
    values = tuple(operands)
    for value, use in zip(op._operands, op._operand_uses):
        value.remove_use(use)
    _use(op, values)


def _replace_all_uses(old: SSAValue, new: SSAValue) -> None:
    if new is old:
        return
    while (use := old.first_use) is not None:
        _set_operand(use._operation.operands, use._index, new)
    if new._name is None and old._name is not None:
        new.name_hint = old._name


_erase_in_any_case = SSAValue.erase


def _erase_value(value: SSAValue, safe_erase: bool = True) -> None:
    if value.first_use is not None:
        _erase_in_any_case(value, safe_erase)


def _add_op(block: Block, op: Operation) -> None:
    _link(block, block._last_op, op, None)


_insert_or_refuse = Block.insert_op_before


def _insert_op_before(block: Block, new_op: Operation, existing_op: Operation) -> None:
    if existing_op.parent is block:
        _link(block, existing_op._prev_op, new_op, existing_op)
    else:
        _insert_or_refuse(block, new_op, existing_op)


def _link(block: Block, previous: Operation | None, op: Operation, following: Operation | None) -> None:
    if op.parent is not None or op.regions:
        # It may be in a block already, or hold this one.
        block._attach_op(op)
    op.parent, op._prev_op, op._next_op = block, previous, following
    if previous is None:
        block._first_op = op
    else:
        previous._next_op = op
    if following is None:
        block._last_op = op
    else:
        following._prev_op = op


def _parent_op(op: Operation) -> Operation | None:
    region = None if op.parent is None else op.parent.parent
    return None if region is None else region.parent


_block_or_error = vars(Region)["block"].fget


def _only_block(region: Region) -> object:
    first = region._first_block
    return first if first is not None and first is region._last_block else _block_or_error(region)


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


def _blocks_from(next_block: Block | None) -> Iterator[Block]:
    while (block := next_block) is not None:
        next_block = block._next_block
        yield block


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


def _remembering(compute: Callable[[Any], int]) -> dict[str, object]:
    """An attribute never changes, and its hash takes a call for each attribute inside it."""

    def first_hash(attribute: Any) -> int:
        known = compute(attribute)
        object.__setattr__(attribute, "_hash", known.__index__)
        return known

    return {"_hash": first_hash, "__hash__": property(attrgetter("_hash")), "__getstate__": _without_hash}


def _without_hash(attribute: Attribute) -> dict[str, object]:
    """For pickle, since another process hashes strings differently."""
    return {name: value for name, value in vars(attribute).items() if name != "_hash"}
