"""Folds of the tensor dialect. Those that it shares with memref are in arrays.py."""

import numpy as np
from xdsl.ir import Operation

from glow.dialects import shaped
from glow.dialects.emitter import Emitter
from glow.dialects.patterns import CHANGED_IN_PLACE, Outcome
from glow.dialects.shapes import Window, as_given, constant_int, kept_axes, padding_of
from glow.dialects.types import element_type, is_static, static_sizes, tensor_type
from glow.passes.canonical.arrays import has_constant_operands
from glow.passes.canonical.constants import constant_of, constant_result
from glow.passes.canonical.matching import checked, plain_pattern, plain_producer, skip_casts


@plain_pattern("tensor.extract")
def extract_known_element(op: Operation) -> Outcome:
    tensor, *indices = op.operands
    maker = plain_producer(tensor, "tensor.splat", "linalg.fill")
    if maker is not None and maker.operands[0].type == op.results[0].type:
        return maker.operands[0]
    insertion = plain_producer(tensor, "tensor.insert")
    if insertion is not None and list(map(as_given, insertion.operands[2:])) == list(map(as_given, indices)):
        return insertion.operands[0]
    if not is_static(tensor.type):
        return None
    shape = static_sizes(tensor.type)
    point = [index for index, size in zip(map(constant_int, indices), shape) if index is not None and 0 <= index < size]
    if len(point) != len(shape):
        return None
    if (listed := plain_producer(tensor, "tensor.from_elements")) is not None:
        return listed.operands[int(np.ravel_multi_index(point, shape)) if shape else 0]
    array = constant_of(tensor)
    return None if array is None else constant_result(op, array[tuple(point)])


@plain_pattern("tensor.extract", "tensor.extract_slice")
def read_before_cast(op: Operation) -> Outcome:
    return skip_casts(op, range(1))


@plain_pattern("tensor.from_elements", "vector.from_elements")
def list_constants(op: Operation) -> Outcome:
    elements = [array for array in map(constant_of, op.operands) if array is not None]
    if len(elements) != len(op.operands):
        return None
    return constant_result(op, np.array(elements).reshape(static_sizes(op.results[0].type)))


@plain_pattern("tensor.splat")
def splat_constant(op: Operation) -> Outcome:
    return constant_result(op, constant_of(op.operands[0]))


@plain_pattern("tensor.expand_shape", "tensor.collapse_shape", "vector.shape_cast")
def reshape_constant(op: Operation) -> Outcome:
    array, type = constant_of(op.operands[0]), op.results[0].type
    return constant_result(op, array.reshape(static_sizes(type))) if array is not None and is_static(type) else None


@plain_pattern("tensor.extract_slice")
def take_inserted_slice(op: Operation) -> Outcome:
    insertion = plain_producer(op.operands[0], "tensor.insert_slice")
    if insertion is None or insertion.operands[0].type != op.results[0].type:
        return None
    is_same = Window.of(op) == Window.of(insertion)
    return insertion.operands[0] if is_same else None


@plain_pattern("tensor.insert_slice")
def skip_reinsertion(op: Operation) -> Outcome:
    taken, whole = plain_producer(op.operands[0], "tensor.extract_slice"), op.operands[1]
    return whole if taken is not None and taken.operands[0] is whole and Window.of(op) == Window.of(taken) else None


@plain_pattern("tensor.insert_slice")
def skip_overwritten_slice(op: Operation) -> Outcome:
    earlier = plain_producer(op.operands[1], "tensor.insert_slice")
    if earlier is None or Window.of(op) != Window.of(earlier):
        return None
    op.operands[1] = earlier.operands[1]
    return CHANGED_IN_PLACE


@plain_pattern("tensor.insert_slice")
def make_insertion_static(op: Operation) -> Outcome:
    window, (part, whole, *_) = Window.of(op, as_given), op.operands
    if not has_constant_operands(op, window):
        return None
    emit = Emitter.at(op)
    type = tensor_type([window.sizes[axis] for axis in kept_axes(op, part.type)], element_type(part.type))
    return checked(shaped.insert(emit, shaped.cast(emit, part, type), whole, window))


@plain_pattern("tensor.pad")
def skip_empty_padding(op: Operation) -> Outcome:
    low, high = padding_of(op)
    if set(low + high) - {0} or "nofold" in op.properties:
        return None
    return shaped.cast(Emitter.at(op), op.operands[0], op.results[0].type)


@plain_pattern("tensor.concat")
def skip_single_concatenation(op: Operation) -> Outcome:
    return shaped.cast(Emitter.at(op), op.operands[0], op.results[0].type) if len(op.operands) == 1 else None


PATTERNS = (
    *(extract_known_element, read_before_cast, list_constants, splat_constant, reshape_constant, take_inserted_slice),
    *(skip_reinsertion, skip_overwritten_slice, make_insertion_static, skip_empty_padding, skip_single_concatenation),
)
