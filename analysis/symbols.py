"""Which ops refer to which symbols."""

from collections.abc import Iterator

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, ModuleOp, SymbolRefAttr
from xdsl.ir import Attribute, Operation, ParametrizedAttribute, TypeAttribute

from glow.dialects.attributes import get


def modules_in(root: Operation) -> list[ModuleOp]:
    """Each has symbols of its own."""
    return [op for op in root.walk() if isinstance(op, ModuleOp)]


def is_public(symbol: Operation) -> bool:
    """Whether something outside its module may refer to it."""
    return bool(get(symbol, "sym_visibility") != "private")


def references(op: Operation) -> Iterator[str]:
    """The names in the op's own attributes. `@a::@b` gives both."""
    for attribute in (*op.properties.values(), *op.attributes.values()):
        yield from _names_in(attribute)


def _names_in(attribute: Attribute) -> Iterator[str]:
    parts: tuple[Attribute, ...] = ()
    if isinstance(attribute, SymbolRefAttr):
        yield from (name.data for name in (attribute.root_reference, *attribute.nested_references))
    elif isinstance(attribute, ArrayAttr):
        parts = attribute.data
    elif isinstance(attribute, DictionaryAttr):
        parts = tuple(attribute.data.values())
    elif isinstance(attribute, ParametrizedAttribute) and not isinstance(attribute, TypeAttribute):
        parts = attribute.parameters
    for part in parts:
        yield from _names_in(part)
