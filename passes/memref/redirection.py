"""Makes the vectors that go into a temporary buffer go to where a copy of it would put them, in whatever layout."""

from collections.abc import Iterator

from xdsl.ir import Operation, SSAValue

from glow.analysis.transfers import READ, Transfer, through_slices
from glow.dialects.attributes import get
from glow.dialects.emitter import Emitter
from glow.dialects.index import Dim, as_loop, delinearize, dot, row_major_strides
from glow.dialects.rewriting import replace, users
from glow.dialects.shapes import producer, shape_of
from glow.dialects.structured import Access, Structured
from glow.dialects.types import static_layout
from glow.transforms.vectors import Vectors

_RESHAPES = ("memref.collapse_shape", "memref.expand_shape")


def can_redirect(temporary: SSAValue, copy: Structured) -> bool:
    """Whether the op does nothing but copy all of the temporary, and only plain transfers use that otherwise."""
    if not copy.only_moves_data or len(copy.inputs) != 1 or copy.yielded[0] is not copy.body.args[0]:
        return False
    loops = sorted(x for x in map(as_loop, copy.inputs[0].subscripts) if x is not None)
    is_whole = all(
        as_loop(x) is not None or size == 1
        for x, size in zip(copy.inputs[0].subscripts, shape_of(copy.inputs[0].value))
    )
    if loops != list(range(len(copy.extents))) or not is_whole or static_layout(copy.output.value.type)[0][-1:] != (1,):
        return False
    if any(len(list(_other_users(reshape.results[0]))) > 1 for reshape in _reshapes_before(copy)):
        return False
    transfers = list(map(Transfer.of, _besides_the_copy(temporary, copy)))
    return bool(transfers) and all(transfer is not None and _is_plain(transfer) for transfer in transfers)


def _is_plain(transfer: Transfer) -> bool:
    return bool(transfer.shape) and None not in transfer.axes and transfer.mask is None and not transfer.shows_padding


def _reshapes_before(copy: Structured) -> list[Operation]:
    found: list[Operation] = []
    view = copy.inputs[0].value
    while (reshape := producer(view, *_RESHAPES)) is not None:
        found.insert(0, reshape)
        view = reshape.operands[0]
    return found


def _other_users(buffer: SSAValue) -> Iterator[Operation]:
    """Of the buffer and its subviews."""
    for user in users(buffer):
        if user.name == "memref.subview":
            yield from _other_users(user.results[0])
        elif user.name != "memref.dim":
            yield user


def _besides_the_copy(temporary: SSAValue, copy: Structured) -> list[Operation]:
    return [op for op in _other_users(temporary) if op not in (*_reshapes_before(copy), copy.op)]


def redirect(temporary: SSAValue, copy: Structured) -> None:
    for op in _besides_the_copy(temporary, copy):
        transfer = Transfer.of(op)
        assert transfer is not None
        vectors = Vectors(Emitter.at(op), dict(enumerate(transfer.shape)), dict(enumerate(transfer.counts)))
        axes = tuple(range(len(transfer.shape)))
        target = _destination(through_slices(transfer.at(list(map(vectors.lane, axes)))), copy)
        replace(op, [vectors.read(target, axes)] if op.name == READ else vectors.write(target, op.operands[0], axes))


def _destination(element: Access, copy: Structured) -> Access:
    """Where the copy puts that element of the temporary."""
    subscripts: list[Dim] = list(element.subscripts)
    for reshape in _reshapes_before(copy):
        groups = get(reshape, "reassociation")
        if reshape.name == "memref.expand_shape":
            shape = shape_of(reshape.results[0])
            parts = (_expanded(x, [shape[axis] for axis in group]) for x, group in zip(subscripts, groups))
            subscripts = [subscript for part in parts for subscript in part] or [0] * len(shape)
        else:
            shape = shape_of(reshape.operands[0])
            subscripts = [
                dot([subscripts[x] for x in group], row_major_strides([shape[x] for x in group])) for group in groups
            ]
    found = dict(zip(map(as_loop, copy.inputs[0].subscripts), subscripts))
    return copy.output.at([found[position] for position in range(len(copy.extents))])


def _expanded(position: Dim, shape: list[Dim]) -> list[Dim]:
    """A first axis of size 1 gets 0, and not a quotient that would hide how the lanes of a vector follow each other."""
    if len(shape) > 1 and shape[0] == 1:
        return [0, *_expanded(position, shape[1:])]
    return list(delinearize(position, shape))
