"""Operators on sequences. Each keeps a list a list if it can, and otherwise works on the packed form."""

from collections.abc import Sequence

from xdsl.dialects.builtin import TensorType
from xdsl.ir import Block, SSAValue

from glow.dialects.index import Dim, minimum
from glow.dialects.types import rank
from glow.operators.control import Step, iterate
from glow.operators.definitions.control_flow import outputs_of, tensors
from glow.operators.forms import Form
from glow.operators.graph import current_node
from glow.operators.loops import loop
from glow.operators.registry import lowers
from glow.operators.scalars import FLOAT32, INT64, Scalar
from glow.operators.sequences import Listed, Packed, as_size, nonnegative, uninitialized
from glow.operators.tensor import (
    Tensor,
    concatenate,
    from_dims,
    reduce_axes,
    replaced,
    require_all,
    require_at_least,
    require_equal,
    require_shape,
)
from glow.operators.updates import with_slice
from glow.operators.values import Value
from glow.support.dtypes import DTYPES
from glow.support.errors import ModelError, UnsupportedError

Items = Listed | Packed

MAX_LISTED = 256
"""A tensor that is split into more parts than this is packed by a loop, which keeps the IR small."""


def _position(position: Tensor, count: Dim, last: Dim) -> Dim:
    """Counted from the front, once it is known to be between `-count` and `last`."""
    given, message = position.reshape(()).dims()[0], "a position is out of range for its sequence"
    require_at_least(given, -count, message)
    require_at_least(last, given, message)
    if isinstance(given, int):
        return nonnegative(given + count if given < 0 else given)
    index = Scalar.of(given)
    return as_size((index < 0).where(index + Scalar.of(count), index))


def _item(sequence: Items, position: Dim, expected_rank: int | None) -> Tensor:
    if isinstance(sequence, Listed) and isinstance(position, int):
        return sequence.items[position]
    return sequence.packed.item(position, expected_rank)


def _declared_rank(value: SSAValue) -> int | None:
    return rank(value.type) if isinstance(value.type, TensorType) else None


@lowers("SequenceEmpty")
def sequence_empty(*, dtype: int | None) -> Items:
    if dtype is not None and dtype not in DTYPES:
        raise UnsupportedError(f"is not supported with dtype = {dtype}")
    return Listed((), FLOAT32 if dtype is None else DTYPES[dtype])


@lowers("SequenceConstruct")
def sequence_construct(*items: Tensor) -> Items:
    return Listed(items, items[0].dtype)


@lowers("SequenceLength")
def sequence_length(sequence: Items) -> Tensor:
    return from_dims([sequence.count]).reshape(())


@lowers("SequenceAt")
def sequence_at(sequence: Items, position: Tensor) -> Tensor:
    at = _position(position, sequence.count, sequence.count - 1)
    return _item(sequence, at, _declared_rank(current_node().results[0]))


@lowers("SequenceInsert")
def sequence_insert(sequence: Items, item: Tensor, position: Tensor | None) -> Items:
    if item.dtype != sequence.dtype:
        raise ModelError(f"cannot insert a tensor of {item.dtype} into a sequence of {sequence.dtype}")
    at = sequence.count if position is None else _position(position, sequence.count, sequence.count)
    if isinstance(sequence, Listed) and isinstance(at, int):
        return Listed((*sequence.items[:at], item, *sequence.items[at:]), sequence.dtype)
    return sequence.packed.appended(item) if at == sequence.count else sequence.packed.spliced(at, item)


@lowers("SequenceErase")
def sequence_erase(sequence: Items, position: Tensor | None) -> Items:
    require_at_least(sequence.count, 1, "cannot erase from a sequence that is empty")
    is_last = position is None or position.reshape(()).known_dims() == [-1]
    at = sequence.count - 1 if position is None else _position(position, sequence.count, sequence.count - 1)
    if isinstance(sequence, Listed) and isinstance(at, int):
        return Listed(replaced(sequence.items, at), sequence.dtype)
    return sequence.packed.without_last() if is_last else sequence.packed.spliced(at, None)


@lowers("SplitToSequence")
def split_to_sequence(x: Tensor, split: Tensor | None, *, axis: int, keepdims: int) -> Value:
    axis = x.axis(axis)
    size, lengths = x.shape[axis], split.astype(INT64) if split is not None and split.rank else None
    chunk = 1 if split is None or split.rank else split.dims()[0]
    require_at_least(chunk, 1, "needs a positive length to split into")
    chunk = nonnegative(chunk)
    if lengths is not None:
        require_shape(lengths, [None])
        require_all((lengths >= 0) & (lengths <= from_dims([size])), "is given a length that is out of range")
        total = reduce_axes(lengths, [0]).dims()[0] if lengths.array is None else int(lengths.array.sum())
        require_equal(total, size, "is given lengths that do not add up to the size of its axis")
    count = (size - 1) // chunk + 1 if lengths is None else lengths.shape[0]

    def part(start: Dim, length: Dim) -> Tensor:
        taken = x.slice(axis, start, length)
        return taken if keepdims or split is not None else taken.reshape(replaced(x.shape, axis))

    def chunk_from(start: Dim) -> Dim:
        return chunk if size % chunk == 0 else nonnegative(minimum(chunk, size - start))

    if isinstance(count, int) and count <= MAX_LISTED:
        sizes = [chunk_from(i * chunk) for i in range(count)] if lengths is None else lengths.dims()
        sizes = list(map(nonnegative, sizes))
        return Listed(tuple(part(sum(sizes[:i]), length) for i, length in enumerate(sizes)), x.dtype)

    def step(i: Dim, state: list[Value]) -> Step:
        start = as_size(tensors(state, "offsets")[0].item())
        length = chunk_from(start) if lengths is None else as_size(lengths[i])
        return Step([from_dims([start + length])], listed=[part(start, length)])

    return iterate(count, [from_dims([0])], step)[1]


@lowers("ConcatFromSequence")
def concat_from_sequence(sequence: Items, *, axis: int, new_axis: int) -> Tensor:
    require_at_least(sequence.count, 1, "cannot join a sequence that is empty")
    declared = _declared_rank(current_node().results[0])
    expected = declared - bool(new_axis) if declared else None

    def item(position: Dim) -> Tensor:
        x = _item(sequence, position, expected)
        at = x.axis(axis, extra=bool(new_axis))
        return x.reshape([*x.shape[:at], 1, *x.shape[at:]]) if new_axis else x

    first = item(0)
    joined = first.axis(axis)
    if isinstance(sequence, Listed):
        return concatenate([first, *map(item, range(1, sequence.count))], joined)
    others = replaced(first.shape, joined, None)

    def measure(position: Dim, total: Scalar) -> Scalar:
        require_shape(x := item(position), others, "cannot join items whose shapes differ on another axis")
        return total + Scalar.of(x.shape[joined])

    def write(position: Dim, state: tuple[Tensor, Scalar]) -> tuple[Tensor, Scalar]:
        x, offsets = item(position), replaced([0] * first.rank, joined, as_size(state[1]))
        return with_slice(state[0], offsets, x), state[1] + Scalar.of(x.shape[joined])

    length = as_size(loop(sequence.count, Scalar.of(0), measure))
    return loop(sequence.count, (uninitialized(replaced(others, joined, length), first.dtype), Scalar.of(0)), write)[0]


@lowers("SequenceMap")
def sequence_map(first: Items, *others: Value | None, body: Block) -> Sequence[Value]:
    inputs = [first, *filter(None, others)]
    if len(inputs) != len(body.args):
        raise ModelError(f"has {len(inputs)} inputs, and its body takes {len(body.args)}")
    for value in inputs:
        require_equal(first.count, getattr(value, "count", first.count), "maps over sequences of different lengths")

    # One loop cannot serve items of several ranks.
    is_unrolled = isinstance(first, Listed) and first.count > 0 and first.form.shape is None

    def mapped(position: Dim) -> list[Tensor]:
        arguments = [
            _item(x, position, _declared_rank(a)) if isinstance(x, Items) else x for x, a in zip(inputs, body.args)
        ]
        return tensors(outputs_of(body, arguments, is_unrolled=is_unrolled), "body's outputs")

    if is_unrolled and isinstance(first.count, int):
        return [Listed(items, items[0].dtype) for items in zip(*map(mapped, range(first.count)))]
    if first.form.is_empty:
        assert body.last_op is not None
        return [Listed((), Form.of_type(type).dtype) for type in body.last_op.operand_types]
    return iterate(first.count, [], lambda position, _: Step([], listed=mapped(position)))
