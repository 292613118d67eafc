"""Prints a vector as upstream does, such as `( ( 1, 2 ), ( 3, 4 ) )`."""

from collections.abc import Sequence

from xdsl.ir import Operation, SSAValue

from glow.dialects.emitter import Emitter, Values
from glow.dialects.extensions.vector_print import Punctuation, PunctuationAttr
from glow.dialects.index import Dim
from glow.dialects.patterns import Outcome
from glow.dialects.types import element_type, is_scalable, is_vector, static_sizes
from glow.lowering.vector_tiles.pieces import flattened


def print_elements(op: Operation) -> Outcome:
    if not op.operands or not is_vector(type := op.operands[0].type) or is_scalable(type):
        return None
    emit = Emitter.at(op)
    _print_rows(emit, flattened(emit, op.operands[0]), static_sizes(type) or (1,), 0)
    emit.op("vector.print", punctuation=op.properties["punctuation"])
    return []


def _print(emit: Emitter, punctuation: Punctuation, *values: SSAValue) -> None:
    emit.op("vector.print", values, punctuation=PunctuationAttr(punctuation))


def _print_rows(emit: Emitter, flat: SSAValue, shape: Sequence[int], position: Dim) -> None:
    """Of the parts of this shape, it prints the one at that position."""
    if not shape:
        static, dynamic = emit.split([position])
        element = emit.value("vector.extract", [flat, *dynamic], element_type(flat.type), static_position=static)
        return _print(emit, Punctuation.NO_PUNCTUATION, element)

    def print_row(inner: Emitter, row: Dim, _: Values) -> None:
        inner.branch(inner.compare("ne", *inner.indices((row, 0))), lambda then: _print(then, Punctuation.COMMA))
        _print_rows(inner, flat, shape[1:], position * shape[0] + row)

    _print(emit, Punctuation.OPEN)
    emit.loop(0, shape[0], print_row)
    _print(emit, Punctuation.CLOSE)
