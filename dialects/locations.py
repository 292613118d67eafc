"""Where an op came from: a place in a file, or an ONNX node."""

from xdsl.dialects.builtin import FileLineColLoc, FusedLoc, LocationAttr, NameLoc, NoneAttr, StringAttr
from xdsl.ir import Attribute, Operation

from glow.dialects.attributes import from_attribute, get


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


def located(op: Operation, message: str) -> str:
    """A message about an op, led by its location."""
    where = describe(op.location)
    # A custom or an unregistered op keeps its real name in an attribute.
    name = (get(op, "function_name") if op.name == "onnx.Custom" else get(op, "op_name__")) or op.name
    return f"{where}: '{name}' {message}" if where else f"'{name}' {message}"
