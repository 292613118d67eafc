"""What the ops of a user's own dialect compute: a definition on the tensor builder, a function of numpy's, or both."""

from collections.abc import Callable, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from xdsl.dialects.builtin import TensorType
from xdsl.ir import Operation, SSAValue
from xdsl.irdl import traits_def
from xdsl.traits import Pure

from glow.dialects.attributes import get, to_attribute
from glow.dialects.context import is_own_class
from glow.dialects.locations import located
from glow.dialects.types import compatible, dtype_of, element_type, onnx_type, signless_type, tensor_type
from glow.operators.registry import CustomDefinition, Function, keywords_of
from glow.operators.tensor import Tensor
from glow.runtime.plugins import blamed_on
from glow.support.arrays import Array, DType
from glow.support.dtypes import dtype_named
from glow.support.errors import ModelError, PluginError

EVALUATED_ATTRIBUTE = "glow.evaluated"
"""On an op that is left for the interpreter: the element types of its operands, whose signs the lowering drops."""

_on_the_builder: WeakKeyDictionary[type[Operation], CustomDefinition] = WeakKeyDictionary()
_in_numpy: WeakKeyDictionary[type[Operation], CustomDefinition] = WeakKeyDictionary()


def defines(kind: type[Operation], ignoring: tuple[str, ...] = ()) -> Callable[[Function], Function]:
    """This is `lowers` for the class of an op."""
    return _registering(_on_the_builder, kind, ignoring)


def evaluates(kind: type[Operation], ignoring: tuple[str, ...] = ()) -> Callable[[Function], Function]:
    """Makes a function of numpy arrays the meaning of an op, for the interpreter and so for `--check-numerics`.

    It gets the operands, and the attributes as keyword-only arguments, and returns an array or a tuple of arrays.
    """
    return _registering(_in_numpy, kind, ignoring)


def _registering(
    table: WeakKeyDictionary[type[Operation], CustomDefinition], kind: type[Operation], ignoring: tuple[str, ...]
) -> Callable[[Function], Function]:
    if not (isinstance(kind, type) and issubclass(kind, Operation)) or is_own_class(kind):
        raise PluginError(f"a meaning is given to the class of an op of your own dialect, not to {kind!r}")

    def register(function: Function) -> Function:
        table[kind] = CustomDefinition(function, keywords_of(function), ("operandSegmentSizes", *ignoring))
        # An op that computes its results and nothing else may be erased when they have no users.
        kind.traits = traits_def(*getattr(kind, "traits", ()), Pure())
        return function

    return register


def has_definition(op: Operation) -> bool:
    """Whether it is a user's op that `convert-onnx-to-linalg` replaces by what its definition emits."""
    return bool(_on_the_builder) and type(op) in _on_the_builder and EVALUATED_ATTRIBUTE not in op.attributes


def has_numpy_meaning(op: Operation) -> bool:
    return type(op) in _in_numpy


def needs_interpreter(root: Operation) -> bool:
    """Whether it holds an op whose only meaning is in numpy. Such IR can be interpreted, but not compiled."""
    return bool(_in_numpy) and any(has_numpy_meaning(op) and not has_definition(op) for op in root.walk())


def leave_for_interpreter(root: Operation) -> None:
    """An op with both meanings is evaluated in numpy, so that its definition is checked against that."""
    for op in filter(has_numpy_meaning, root.walk()):
        if EVALUATED_ATTRIBUTE not in op.attributes:
            dtypes = [dtype_of(element_type(type)).name for type in op.operand_types]
            op.attributes[EVALUATED_ATTRIBUTE] = to_attribute(dtypes)


def built(op: Operation, inputs: Sequence[Any]) -> list[Tensor]:
    """Runs the op's definition at the current site."""
    definition = _on_the_builder[type(op)]
    with blamed_on(definition.function, located(op, "has a definition that failed")):
        results = list(definition(op, inputs))
    _check_results(op, [(result.shape, result.dtype) for result in results])
    return results


def evaluated(op: Operation, operands: Sequence[Array]) -> list[Array]:
    """The arrays are the interpreter's, in which every integer reads as signed."""
    definition = _in_numpy[type(op)]
    dtypes = get(op, EVALUATED_ATTRIBUTE) or [array.dtype.name for array in operands]
    # The interpreter's arrays may be shared with other values, or be weights, so the function gets copies.
    inputs = [np.array(array).view(dtype_named(dtype)) for array, dtype in zip(operands, dtypes)]
    try:
        with blamed_on(definition.function, located(op, "has a meaning that failed")):
            results = [np.asarray(result) for result in definition.unchecked_results(op, inputs)]
        _check_results(op, [(result.shape, result.dtype) for result in results])
    except ModelError as error:
        raise ModelError(located(op, str(error))) from None
    return [result.view(dtype_of(signless_type(result.dtype))) for result in results]


def _check_results(op: Operation, given: Sequence[tuple[Sequence[object], DType]]) -> None:
    if len(given) != len(op.results):
        raise ModelError(f"has {len(op.results)} results, and its meaning gives {len(given)}")
    for result, (shape, dtype) in zip(op.results, given):
        if not _fits(result, shape, dtype):
            raise ModelError(f"has a meaning that gives a {tensor_type(shape, onnx_type(dtype))}, not a {result.type}")


def _fits(result: SSAValue, shape: Sequence[object], dtype: DType) -> bool:
    declared = signless_type(dtype_of(element_type(result.type)))
    if not isinstance(result.type, TensorType):
        return declared == signless_type(dtype)
    return compatible(TensorType(declared, result.type.shape), tensor_type(shape, signless_type(dtype)))
