"""Pads the operands of a structured op to static sizes, so that its tiles are all alike.

    %0 = linalg.matmul ins(%a, %b : tensor<?x8xf32>, tensor<8x8xf32>) outs(%c : tensor<?x8xf32>)
becomes, if there are at most 6 rows,
    %padded = linalg.matmul ins(%a6, %b : tensor<6x8xf32>, tensor<8x8xf32>) outs(%c6 : tensor<6x8xf32>)
    %0 = tensor.extract_slice %padded[0, 0] [%rows, 8] [1, 1]
"""

import math
from collections.abc import Sequence

from xdsl.ir import Operation, SSAValue

from glow.dialects import shaped
from glow.dialects.emitter import Emitter
from glow.dialects.index import Dim, at, bounds, ceildiv, loop, loops_in, minimum
from glow.dialects.rewriting import retype
from glow.dialects.shapes import Window, producer, shape_of
from glow.dialects.structured import WIDENINGS, Access, Structured, identity_of
from glow.dialects.types import element_type, is_float, is_tensor, tensor_type
from glow.transforms.base import require, require_loop, require_regular, transformation
from glow.transforms.editing import copied, discard, maker_of, with_operands
from glow.transforms.slicing import rises, take_region
from glow.transforms.vectorization import DIVISIONS

__all__ = ["pad"]

COPIES = ("bufferization.materialize_in_destination", "linalg.copy", "none")


@transformation("structured.pad", multiples="static_pad_to_multiple_of", ignoring=["use_prescribed_tensor_shapes"])
def pad(
    op: Structured,
    padding_values: Sequence[float] = (),
    padding_dimensions: Sequence[int] = (),
    multiples: Sequence[int] = (),
    nofold_flags: Sequence[int] = (),
    copy_back_op: str = COPIES[0],
    transpose_paddings: Sequence[object] = (),
) -> tuple[Operation, list[Operation], Operation | None]:
    """Gives the new op, the pads, and the op that puts the result back into the old destination.

    A loop is padded to its bound, or else to a multiple. An operand with a `nofold` flag is copied even if it fits.

    >>> padded, pads, copy = pad(Structured.of(matmul), [0, 0, 0], padding_dimensions=[0], multiples=[6])
    >>> Structured.of(padded).extents
    (6, 16, 8)
    """
    require(not any(transpose_paddings), "transposed paddings are not supported")
    require(copy_back_op in COPIES, f"copy_back_op must be one of {', '.join(COPIES)}")
    require(len(multiples) in (0, len(padding_dimensions)), "it needs a multiple for each padded loop, or none")
    operands = (*op.inputs, *op.outputs)
    values = list(padding_values) or [0] * len(operands)
    require(len(values) == len(operands), f"it has {len(operands)} operands, and {len(values)} padding values")
    for access, value in zip(operands, values):
        element = element_type(access.value.type)
        require(is_float(element) or isinstance(value, int), f"{value} cannot pad an operand of type {element}")
    extents = list(op.extents)
    for position, multiple in zip(padding_dimensions, multiples or [1] * len(padding_dimensions)):
        extents[position] = _padded_extent(op, position, multiple)
    grown = {position for position, extent in enumerate(extents) if extent != op.extents[position]}
    require_harmless_padding(op, grown, values)
    moving = (x for access in operands for x in access.subscripts if loops_in([x]) & grown)
    require(all(map(rises, moving)), "a subscript divides or reverses a padded loop")

    emit, flags = Emitter.at(op.op), [*nofold_flags, *[0] * len(operands)]
    padded = [_padded(emit, *given, extents, grown) for given in zip(operands, values, flags)]
    new, output = with_operands(emit, op, padded), op.output.value
    window = Window.dense([0] * len(op.output.subscripts), shape_of(output))
    result = shaped.take(emit, new.results[0], window)
    pads = [maker_of(value) for value, old in zip(padded, operands) if value is not old.value]
    if copy_back_op == "none":
        discard(op.op, [shaped.cast(emit, result, output.type)])
        return new, pads, None
    if copy_back_op == "linalg.copy":
        result = copied(emit, shaped.cast(emit, result, output.type), output)
    else:
        result = shaped.insert(emit, result, output, window)
    discard(op.op, [result])
    return new, pads, maker_of(result)


def _padded_extent(op: Structured, position: int, multiple: int) -> Dim:
    require_loop(op, position)
    require(multiple > 0, "a multiple must be 1 or more")
    extent = op.extents[position]
    if (most := bounds(extent)[1]) < math.inf:
        return ceildiv(int(most), multiple) * multiple
    require(multiple > 1, f"its loop {position} has no static bound; tile it first")
    return ceildiv(extent, multiple) * multiple


def require_harmless_padding(op: Structured, loops: set[int], values: Sequence[float]) -> None:
    """The added points must neither fail, nor add anything to a reduction."""
    require_regular(op)
    require(op.is_on_tensors, "it works on buffers, which cannot be padded")
    may_fail = any(inner.name in (*DIVISIONS, "tensor.extract") for inner in op.body.ops)
    require(not (loops and may_fail), "its body divides integers or fetches elements, which may fail on the padding")
    for position in loops & set(op.reduction_loops):
        require(_pads_with_identity(op, position, values), f"the padding of loop {position} would change the reduction")


def _pads_with_identity(op: Structured, position: int, values: Sequence[float]) -> bool:
    if op.combiner is None:
        return False
    name, term = op.combiner

    def is_padded_with(value: SSAValue, wanted: float) -> bool:
        widening = producer(value, *WIDENINGS)
        element = widening.operands[0] if widening and wanted == 0 else value
        for argument, access, given in zip(op.body.args, op.inputs, values):
            if argument is element:
                return given == wanted and loop(position) in access.subscripts
        return False

    multiply = producer(term, "arith.mulf", "arith.muli") if name in ("arith.addf", "arith.addi") else None
    if multiply is not None:
        return all(is_padded_with(factor, 0) for factor in multiply.operands)
    return is_padded_with(term, identity_of(name, term.type))


def _padded(
    emit: Emitter, access: Access, value: float, copies: int, extents: Sequence[Dim], grown: set[int]
) -> SSAValue:
    if not is_tensor(access.value.type) or not (copies or access.loops & grown):
        return access.value
    shape, element = shape_of(access.value), element_type(access.value.type)
    needed = at(access.subscripts, [extent - 1 for extent in extents])
    wanted = [last + 1 if loops_in([x]) & grown else size for x, last, size in zip(access.subscripts, needed, shape)]
    used = [minimum(size, length) for size, length in zip(shape, wanted)]
    source = take_region(emit, access.value, {axis: (0, length) for axis, length in enumerate(used)})
    high = [length - size for length, size in zip(wanted, used)]
    padded = shaped.pad(emit, source, [0] * len(shape), high, emit.constant(value, element))
    return retype(padded, tensor_type(wanted, element))
