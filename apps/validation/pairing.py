"""Which input or output of one side is which of the other's, and how a value goes from one to the other."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from glow.apps.validation.precision import Quantization
from glow.support.arrays import Array
from glow.support.dtypes import kind_of
from glow.support.errors import InputError
from glow.support.interface import Extent, TensorInfo, format_shape

SIDES = "AB"


@dataclass(frozen=True)
class End:
    info: TensorInfo
    quantization: Quantization | None = None

    def __str__(self) -> str:
        return f"'{self.info.name}' {self.info.dtype} {format_shape(self.info.shape)}"


@dataclass(frozen=True)
class Link:
    ends: tuple[End, End]
    order: tuple[int, ...] | None = None
    """Transposes B's array to A's layout."""
    is_guess: bool = False
    """Only their positions say that the two belong together."""

    def laid_out(self, array: Array, side: int) -> Array:
        """An array of the other side, in the layout of this one."""
        if self.order is not None and array.ndim == len(self.order):
            return array.transpose(np.argsort(self.order) if side else self.order)
        shape = self.ends[side].info.shape
        if len(shape) != len(self.ends[1 - side].info.shape):
            return array.reshape([extent if isinstance(extent, int) else -1 for extent in shape])
        return array

    def real(self, array: Array, side: int) -> Array:
        """Integers stay as they are unless both sides say what numbers they stand for."""
        is_known = all(end.quantization or kind_of(end.info.dtype) == "f" for end in self.ends)
        quantization = self.ends[side].quantization
        return quantization.real(array) if quantization and is_known else array

    def converted(self, value: Any, side: int) -> Any:
        """The other side's input, as this side's."""
        end = self.ends[side]
        if not isinstance(value, np.ndarray):
            return value
        array = self.laid_out(self.real(value, 1 - side), side)
        if end.quantization and kind_of(array.dtype) == "f":
            array = end.quantization.stored(array, end.info.dtype)
        return np.asarray(array, end.info.dtype, order="C")

    def narrowed(self, side: int) -> TensorInfo:
        """One side's end, with the sizes that only the other side fixes."""
        own, other = self.ends[side].info, self.ends[1 - side].info.shape
        if self.order is not None:
            other = tuple(other[axis] for axis in (np.argsort(self.order) if side else self.order))
        if len(other) != len(own.shape):
            return replace(own, shape=tuple(x if isinstance(x, int) else 1 for x in own.shape))
        return replace(own, shape=tuple(y if isinstance(y, int) else x for x, y in zip(own.shape, other)))

    def remarks(self, role: str) -> list[str]:
        a, b = self.ends
        remarks = [f"{role} {a} of A is paired with {b} of B by position alone"] * self.is_guess
        if self.order is not None:
            layouts = ("NCHW", "NHWC") if self.order[1] == len(self.order) - 1 else ("NHWC", "NCHW")
            remarks.append(f"{role} '{a.info.name}' is {layouts[0]} in A and {layouts[1]} in B, so it is transposed")
        if a.info.dtype != b.info.dtype:
            remarks.append(f"{role} '{a.info.name}' is {a.info.dtype} in A and {b.info.dtype} in B, so it is converted")
        return remarks


def _fits(a: Sequence[Extent], b: Sequence[Extent]) -> bool:
    return len(a) == len(b) and all(x == y or not (isinstance(x, int) and isinstance(y, int)) for x, y in zip(a, b))


def _link(a: End, b: End) -> Link | None:
    """They may differ in the place of the channels, in axes of size 1, and in types that stand for the same."""
    is_real = [kind_of(end.info.dtype) == "f" or end.quantization is not None for end in (a, b)]
    is_byte = [end.info.dtype.itemsize == 1 for end in (a, b)]
    is_alike = is_real[0] == is_real[1] or any(is_byte)
    if not is_alike or (a.info.is_sequence, a.info.is_optional) != (b.info.is_sequence, b.info.is_optional):
        return None
    first, second, rank = a.info.shape, b.info.shape, len(b.info.shape)
    if _fits(first, second) or a.info.is_sequence:
        return Link((a, b))
    for order in ((0, rank - 1, *range(1, rank - 1)), (0, *range(2, rank), 1)) if rank > 2 else ():
        if _fits(first, [second[axis] for axis in order]):
            return Link((a, b), order)
    sizes = [[x for x in shape if isinstance(x, int) and x != 1] for shape in (first, second)]
    is_simple = all(sum(not isinstance(x, int) for x in shape) <= 1 for shape in (first, second))
    return Link((a, b)) if len(first) != rank and sizes[0] == sizes[1] and is_simple else None


@dataclass(frozen=True)
class Pairs:
    links: tuple[Link, ...]
    left_over: tuple[tuple[End, ...], tuple[End, ...]]

    def complaint(self, role: str) -> str:
        """It is empty if all are paired."""
        lines = [f"some {role}s cannot be paired (--pair A_NAME=B_NAME pairs two whose shapes fit)"]
        for side, ends in enumerate(self.left_over):
            paired = ", ".join(f"'{link.ends[side].info.name}'" for link in self.links)
            unpaired = ", ".join(map(str, ends)) or "nothing"
            lines.append(f"  {SIDES[side]} has {unpaired} left over" + (f"; paired: {paired}" if paired else ""))
        return "\n".join(lines) if any(self.left_over) else ""


def _bare(name: str) -> str:
    """Without what converters add, as in `serving_default_input:0`."""
    return name.removeprefix("serving_default_").removesuffix(":0").casefold()


def pair(first: Sequence[End], second: Sequence[End], asked: Mapping[str, str], ignored: Collection[str] = ()) -> Pairs:
    """As the user asks, then by name, then where only one has a shape that fits, and last by position."""
    left, right = ([end for end in ends if end.info.name not in ignored] for ends in (first, second))
    links: dict[End, Link] = {}
    named: set[End] = set()
    """Two of the same name whose shapes do not fit are a fault, and must not find other partners."""

    def take(a: End, b: End, is_guess: bool = False) -> None:
        if a in left and b in right and (link := _link(a, b)):
            links[a] = replace(link, is_guess=is_guess)
            left.remove(a)
            right.remove(b)

    rules: list[Callable[[str, str], bool]] = [
        lambda a, b: asked.get(a) == b,
        str.__eq__,
        lambda a, b: _bare(a) == _bare(b),
    ]
    for rule in rules:
        for a, b in [(a, b) for a in left for b in right if rule(a.info.name, b.info.name)]:
            take(a, b)
            named |= {a, b}
    fitting = [(a, b) for a in left for b in right if not named & {a, b} and _link(a, b)]
    for a, b in fitting:
        if sum(x is a or y is b for x, y in fitting) == 1:
            take(a, b)
    if len(left) == len(right) and all(couple in fitting for couple in zip(left, right)):
        for a, b in list(zip(left, right)):
            take(a, b, is_guess=True)
    return Pairs(tuple(links[end] for end in first if end in links), (tuple(left), tuple(right)))


def require_names(names: Collection[str], ends: Sequence[End], option: str) -> None:
    known = [end.info.name for end in ends]
    for name in names:
        if name not in known:
            raise InputError(f"{option} names '{name}', which is none of {', '.join(map(repr, dict.fromkeys(known)))}")
