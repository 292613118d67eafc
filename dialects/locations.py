"""Where an op came from: a place in a file, or an ONNX node."""

from collections.abc import Collection
from fnmatch import fnmatchcase

from xdsl.dialects.builtin import FileLineColLoc, FusedLoc, LocationAttr, NameLoc, NoneAttr, StringAttr
from xdsl.ir import Attribute, Operation

from glow.dialects.attributes import from_attribute, get

__all__ = ["located"]


def node_location(name: str) -> LocationAttr:
    return NameLoc(StringAttr(name), NoneAttr())


def describe(location: Attribute) -> str:
    """`file:line:column` or `node 'name'`, or nothing if the location is unknown."""
    match location:
        case FileLineColLoc():
            return f"{location.filename.data}:{location.line.data}:{location.column.data}"
        case NameLoc():
            return f"node '{location.desc.data}'"
        case FusedLoc():
            return ", ".join(filter(None, map(describe, from_attribute(location.locations))))
    return ""


def names_of(op: Operation) -> list[str]:
    """Those of the nodes that an op came from. In IR without names, its place in the file stands in."""
    return [given] if (given := get(op, "onnx_node_name")) else _names_in(op.location)


def _names_in(location: Attribute) -> list[str]:
    if isinstance(location, FusedLoc):
        return [name for part in from_attribute(location.locations) for name in _names_in(part)]
    return [location.desc.data if isinstance(location, NameLoc) else describe(location)]


def is_among(op: Operation, nodes: Collection[str]) -> bool:
    """Whether it computes one of these nodes, whose names may have wildcards. No names stand for all."""
    names = (name for inner in op.walk() for name in names_of(inner))
    return not nodes or any(name == node or fnmatchcase(name, node) for name in names for node in nodes)


def located(op: Operation, message: str) -> str:
    """A message about an op, led by its location.

    >>> located(matmul, "is too small")
    "in.mlir:10:3: 'linalg.matmul' is too small"
    """
    where = describe(op.location)
    # A custom or an unregistered op keeps its real name in an attribute.
    name = (get(op, "function_name") if op.name == "onnx.Custom" else get(op, "op_name__")) or op.name
    return f"{where}: '{name}' {message}" if where else f"'{name}' {message}"
