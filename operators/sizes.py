"""Requirements on sizes, choices between them, and broadcasting.

What can be decided at compile time is. The rest is checked at run time, once: see facts.py.
"""

import functools
from collections.abc import Iterable, Sequence

from xdsl.dialects.builtin import f32
from xdsl.ir import SSAValue

from glow.dialects.index import (
    Dim,
    Shape,
    Symbol,
    as_atom,
    atom_count,
    leaves,
    maximum,
    minimum,
    product,
    symbol,
)
from glow.dialects.types import I64
from glow.operators.facts import (
    is_at_least,
    is_different,
    is_equal,
    learn_nonnegative,
    learn_zero,
    local_facts,
    simplified,
    supposing_zero,
    visible_facts,
)
from glow.operators.site import site
from glow.support.errors import ModelError
from glow.support.interface import format_shape

TOO_LARGE = 2**48
"""No address space holds this many elements. Sums of a few such numbers cannot overflow."""
MAX_ATOMS = 24
"""A larger expression is given a name. Otherwise a chain of ops could double its length at each step."""
STRETCH_DEPTH = 3
"""How many broadcasts in a row are followed."""


def require_equal(a: Dim, b: Dim, message: str) -> None:
    """Checked now where the sizes are static, and otherwise at run time. So are the other requirements."""
    if isinstance(a - b, int) and a != b:
        raise ModelError(message)
    if not is_equal(a, b):
        require(_compare("eq", a, b), message)
        learn_zero(a - b)


def require_at_least(a: Dim, b: Dim, message: str) -> None:
    if isinstance(difference := a - b, int) and difference < 0:
        raise ModelError(message)
    if not is_at_least(a, b):
        require(_compare("sge", a, b), message)
        learn_nonnegative(difference)


def require_different(a: Dim, b: Dim, message: str) -> None:
    if a == b:
        raise ModelError(message)
    if not is_different(a, b):
        require(_compare("ne", a, b), message)


def require(condition: SSAValue, message: str) -> None:
    if not any(condition in facts.conditions for facts in visible_facts()):
        site().check(condition, message)
        local_facts().conditions.add(condition)


def _compare(predicate: str, a: Dim, b: Dim) -> SSAValue:
    emit = site().outer
    return emit.compare(predicate, emit.index(simplified(a)), emit.index(simplified(b)))


def as_size(dim: Dim) -> Dim:
    """A number that a model gives as a size."""
    require_at_least(dim, 0, "is given a negative size")
    dim = compact(dim)
    return symbol(atom.value, nonnegative=True) if isinstance(atom := as_atom(dim), Symbol) else dim


def as_shape(dims: Iterable[Dim]) -> Shape:
    """Numbers that a model gives as a shape. Afterwards no product of them can overflow."""
    shape = tuple(map(as_size, dims))
    message = f"would make a tensor of shape {format_shape(shape)}, which is too large"
    static = product(size for size in shape if isinstance(size, int) and size)
    require_at_least(TOO_LARGE - 1, static, message)
    if any(isinstance(leaf, Symbol) for size in shape for leaf in leaves(size)):
        emit = site().outer
        integers = (emit.pure("arith.index_cast", [emit.index(maximum(size, 1))], I64) for size in shape)
        # The limit need not be exact, and every target has f32.
        floats = [emit.pure("arith.sitofp", [value], f32) for value in integers]
        total = functools.reduce(lambda a, b: emit.pure("arith.mulf", [a, b]), floats)
        require(emit.compare("olt", total, emit.constant(TOO_LARGE, f32)), message)
    return shape


def clamped(dim: Dim) -> Dim:
    """A number from data, brought within `TOO_LARGE` of 0, where it still means the same as a size or a limit."""
    within = minimum(maximum(dim, -TOO_LARGE), TOO_LARGE)
    return within if isinstance(within, int) else symbol(site().outer.index(within))


def compact(dim: Dim) -> Dim:
    """The simplest form of a size, which is never a long expression."""
    dim = simplified(dim)
    return dim if is_short(dim) else symbol(site().outer.index(dim), is_at_least(dim, 0))


def is_short(dim: Dim) -> bool:
    return atom_count(dim) <= MAX_ATOMS


def if_equal(a: Dim, b: Dim, chosen: Dim, otherwise: Dim) -> Dim:
    if chosen == otherwise or is_equal(a, b):
        return chosen
    return otherwise if is_different(a, b) else _select(_compare("eq", a, b), chosen, otherwise)


def if_negative(dim: Dim, chosen: Dim, otherwise: Dim) -> Dim:
    if chosen == otherwise or is_at_least(-1, dim):
        return chosen
    return otherwise if is_at_least(dim, 0) else _select(_compare("slt", dim, 0), chosen, otherwise)


def _select(condition: SSAValue, chosen: Dim, otherwise: Dim) -> Dim:
    emit = site().outer
    value = emit.select(condition, emit.index(chosen), emit.index(otherwise))
    return symbol(value, nonnegative=is_at_least(chosen, 0) and is_at_least(otherwise, 0))


def broadcast_shapes(*shapes: Sequence[Dim]) -> Shape:
    message = f"cannot broadcast shapes {' and '.join(map(format_shape, shapes))}"
    result: list[Dim] = [1] * max(map(len, shapes))
    for shape in shapes:
        for axis in range(-len(shape), 0):
            result[axis] = _broadcast(simplified(result[axis]), simplified(shape[axis]), message)
    return tuple(map(simplified, result))


def _broadcast(a: Dim, b: Dim, message: str) -> Dim:
    if a in (1, b) or b == 1:
        return a if b == 1 else b
    pair = frozenset((a, b))
    if known := [facts.broadcasts[pair] for facts in visible_facts() if pair in facts.broadcasts]:
        return known[0]
    if isinstance(a, int) or _is_broadcastable(b, a):
        size = a
    elif isinstance(b, int) or _is_broadcastable(a, b):
        size = b
    else:
        size = a if not may_stretch(a, b) else b if not may_stretch(b, a) else if_equal(a, 1, b, a)
    for own in (a, b):
        require_broadcastable(own, size, message)
    local_facts().broadcasts[pair] = size
    return size


def may_stretch(own: Dim, size: Dim) -> bool:
    """Whether `own` could be 1 while `size` is not."""
    if own == size or is_different(own, 1) or is_equal(own, size):
        return False
    with supposing_zero(own - 1):
        return not is_equal(size, 1)


def require_broadcastable(own: Dim, size: Dim, message: str) -> None:
    """`own` must be either `size` or 1."""
    if own in (1, size) or _is_broadcastable(simplified(own), simplified(size)):
        return
    if not may_stretch(own, size):
        require_equal(own, size, message)
        return
    require(site().outer.pure("arith.ori", [_compare("eq", own, size), _compare("eq", own, 1)]), message)
    local_facts().stretches[simplified(own)].append(size)


def _is_broadcastable(own: Dim, size: Dim, depth: int = STRETCH_DEPTH) -> bool:
    if own in (1, size):
        return True
    wider = (simplified(other) for facts in visible_facts() for other in facts.stretches.get(own, [])[-STRETCH_DEPTH:])
    return depth > 0 and any(_is_broadcastable(other, size, depth - 1) for other in wider)
