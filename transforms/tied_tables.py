"""Makes a gather read its table from packed weights that hold the same numbers, so that these are stored once.

A language model's embedding is often tied to its last product. Exporters write that as one tensor, as a transpose or a
reshape of it, or as a second copy, so the elements themselves are compared.

    tensor.extract %table[%token, %k] : tensor<100x8xf32>
becomes
    tensor.extract %packed[%token floordiv 64, %k, %token mod 64] : tensor<2x8x64xf32>
"""

from collections.abc import Callable, Iterator

import numpy as np
from xdsl.dialects.builtin import ModuleOp, bf16, f16
from xdsl.ir import BlockArgument, Operation, SSAValue

from glow.analysis.kernels import Calls, kernel_taking
from glow.dialects.emitter import Emitter
from glow.dialects.index import Shape, delinearize, dot, row_major_strides, symbol
from glow.dialects.module import functions, is_kernel
from glow.dialects.rewriting import replace, retype, update_signature, users
from glow.dialects.types import F32, element_type, static_sizes
from glow.dialects.weights import Elements, array_of, constant_attribute
from glow.support.arrays import Array
from glow.transforms.editing import erase_if_dead

COMPARED_ROWS = 256
WIDENED = ((f16, F32), (bf16, F32))
"""A product may have its scales in fewer bits than the gather."""

Placing = Callable[[Shape], Shape]
"""From the subscripts of an element in one array to those that it has in another."""


def share_with_gathers(module: ModuleOp, calls: Calls, weights: Elements, packed: Elements, place: Placing) -> None:
    """`place` says where `packed` has an element of `weights`."""
    for argument, table in list(_tables(module, calls)):
        if (find := _match(table, weights)) is not None:
            for extract in users(argument):
                _read_from(extract, packed, find, place)
            _pass_instead(argument, packed, calls)


def _tables(module: ModuleOp, calls: Calls) -> Iterator[tuple[BlockArgument, Elements]]:
    """The arguments of kernels that are only gathered from, and for which every call passes the same constant."""
    for kernel in filter(is_kernel, functions(module)):
        for argument in kernel.args:
            if argument.first_use and all(use.operation.name == "tensor.extract" for use in argument.uses):
                given = {x for x in map(constant_attribute, calls.constants_behind(argument)) if x is not None}
                if len(given) == 1:
                    yield argument, given.pop()


def _match(table: Elements, weights: Elements) -> Placing | None:
    """Where the weights have each element of the table, if they are its transpose or have its rows in another shape."""
    shape, wanted = static_sizes(table.type), static_sizes(weights.type)
    element, stored = element_type(table.type), element_type(weights.type)
    if (element != stored and (stored, element) not in WIDENED) or np.prod(shape) != np.prod(wanted):
        return None
    rows, others = array_of(table, keep=False), array_of(weights, keep=False)
    if shape[:1] == wanted[:1] and _are_same(rows, others.reshape(shape)):
        return lambda i: (i[0], *delinearize(dot(i[1:], row_major_strides(shape[1:])), wanted[1:]))
    if _are_same(rows, others.T):
        return lambda i: i[::-1]
    return None


def _are_same(table: Array, weights: Array) -> bool:
    """Bit for bit. A few rows at a time keep a transpose in the cache, and tell unrelated arrays apart at once."""
    bits = f"u{table.itemsize}"
    parts = (slice(start, start + COMPARED_ROWS) for start in range(0, len(table), COMPARED_ROWS))
    return all(np.array_equal(table[x].view(bits), weights[x].astype(table.dtype).view(bits)) for x in parts)


def _read_from(extract: Operation, packed: Elements, find: Placing, place: Placing) -> None:
    emit, (table, *indices), wanted = Emitter.at(extract), extract.operands, extract.results[0].type
    subscripts = place(find(tuple(symbol(index, nonnegative=True) for index in indices)))
    element: SSAValue = emit.value("tensor.extract", [table, *emit.indices(subscripts)], element_type(packed.type))
    replace(extract, [element if element.type == wanted else emit.value("arith.extf", [element], wanted)])


def _pass_instead(argument: BlockArgument, packed: Elements, calls: Calls) -> None:
    kernel = kernel_taking(argument)
    assert kernel is not None
    for call in calls.of(kernel):
        table = call.operands[argument.index]
        call.operands[argument.index] = Emitter.at(call).value("arith.constant", (), packed.get_type(), value=packed)
        erase_if_dead(table)
    retype(argument, packed.get_type())
    update_signature(kernel)
