from dataclasses import dataclass

from xdsl.dialects.func import FuncOp

from glow.dialects.attributes import get
from glow.dialects.index import Dim, dot, row_major_strides
from glow.dialects.rewriting import erase_dead_ops, ops_in, replace
from glow.dialects.shapes import producer
from glow.dialects.structured import Access
from glow.dialects.types import sizes
from glow.passes.base import FunctionPass
from glow.passes.linalg.rebuilding import rebuild, rewritable


@dataclass(frozen=True)
class FoldReshapes(FunctionPass):
    """Makes structured ops read through reshapes, which otherwise stand in the way of fusion.

    A reshape stays where reading through it would need a division, or a multiplication by a dynamic size.

        %1 = tensor.expand_shape %0 [[0, 1]] : tensor<12xf32> into tensor<3x4xf32>
        linalg.generic {indexing_maps = [(i, j) -> (i, j), ...]} ins(%1)
    becomes
        linalg.generic {indexing_maps = [(i, j) -> (i * 4 + j), ...]} ins(%0)
    """

    name = "fold-reshapes"

    def run(self, function: FuncOp) -> None:
        for op in ops_in(function):
            structured = rewritable(op)
            if structured is not None and any(_source(access) != access for access in structured.read_inputs):
                replace(op, [rebuild(structured, lambda tracer, access: tracer.read(_source(access)))])
        erase_dead_ops(function)


def _source(access: Access) -> Access:
    """The same element, in the tensor before any reshapes."""
    reshape = producer(access.value, "tensor.expand_shape", "tensor.collapse_shape")
    if reshape is None:
        return access
    source, groups = reshape.operands[0], get(reshape, "reassociation")
    subscripts: list[Dim] = [0] * len(sizes(source.type))
    for narrow, group in enumerate(groups):
        if reshape.name == "tensor.expand_shape":
            moving = [axis for axis in group if sizes(access.value.type)[axis] != 1]
            shape = [sizes(access.value.type)[axis] for axis in moving]
            if None in shape[1:]:
                return access
            strides = row_major_strides([size or 0 for size in shape])
            subscripts[narrow] = dot((access.subscripts[axis] for axis in moving), strides)
        else:
            moving = [axis for axis in group if sizes(source.type)[axis] != 1]
            if len(moving) > 1:
                return access
            subscripts[(moving or group)[0]] = access.subscripts[narrow]
    return _source(Access(source, tuple(subscripts)))
