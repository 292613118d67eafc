"""Links x86-64 ELF objects into this process. LLVM could, but loading it would take more memory than most models."""

import ctypes
import errno
import mmap
import struct
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from glow.support.errors import BundleError

SYMBOL_TABLE, RELOCATIONS, NO_BITS = 2, 4, 8
WRITABLE, ALLOCATED = 1, 2
UNDEFINED, LOCAL = 0, 0
ABSOLUTE_64, RELATIVE_32, CALL, RELATIVE_64 = 1, 2, 4, 24
THROUGH_TABLE = (9, 41, 42)
ABSOLUTE_32 = (10, 11)
"""Code that is not position-independent has these, and must lie in the first 2 GiB."""
MAP_32BIT = 0x40
JUMP = bytes.fromhex("ff25 02000000 cccc")
"""An indirect jump to the address that follows it. Together they are a symbol's slot."""
SLOT_BYTES = len(JUMP) + 8


class _LinkError(Exception):
    pass


class _Section(NamedTuple):
    name: int
    type: int
    flags: int
    address: int
    offset: int
    size: int
    link: int
    target: int
    alignment: int
    entry_bytes: int


class _Symbol(NamedTuple):
    name: str
    is_local: bool
    section: int
    value: int


class _Object:
    def __init__(self, data: bytes) -> None:
        if data[:6] != b"\x7fELF\x02\x01":
            raise _LinkError("it is no 64-bit ELF object")
        table, count = struct.unpack_from("<Q12xH", data, 40)
        self.data = data
        self.sections = [_Section(*struct.unpack_from("<IIQQQQIIQQ", data, table + 64 * n)) for n in range(count)]
        self.symbols = [symbol for x in self.sections if x.type == SYMBOL_TABLE for symbol in self._symbols(x)]
        self.places: dict[int, int] = {}
        """By section, its offset in the image."""

    def contents(self, section: _Section) -> bytes:
        return bytes(section.size) if section.type == NO_BITS else self.data[section.offset :][: section.size]

    def _symbols(self, table: _Section) -> Iterator[_Symbol]:
        names = self.contents(self.sections[table.link])
        for name, info, section, value in struct.iter_unpack("<IBxHQ8x", self.contents(table)):
            yield _Symbol(
                names[name : names.find(0, name)].decode(errors="replace"), info >> 4 == LOCAL, section, value
            )

    def relocations(self) -> Iterator[tuple[int, int, _Symbol, int]]:
        """The offset in the image, the kind, the symbol and the addend of each."""
        for section in self.sections:
            if section.type == RELOCATIONS and section.target in self.places:
                for offset, kind, symbol, addend in struct.iter_unpack("<QIIq", self.contents(section)):
                    yield self.places[section.target] + offset, kind, self.symbols[symbol], addend


class Image:
    """The code and the data of some objects. Its addresses are good for as long as it lives."""

    def __init__(self, objects: Sequence[bytes], replacements: Mapping[str, int] | None = None) -> None:
        """`replacements` has, by name, the addresses of functions to call in place of the objects' weak ones."""
        self._replacements = replacements or {}
        try:
            parsed = list(map(_Object, objects))
            self._place(parsed)
            for one in parsed:
                self._relocate(one)
        # The first run links, and what a signal handler raises meanwhile must not be taken for one of these.
        except (_LinkError, MemoryError, IndexError, KeyError, struct.error) as error:
            raise BundleError(f"the model's code cannot be linked: {str(error) or 'out of memory'}") from None
        protect = ctypes.CFUNCTYPE(ctypes.c_int, *[ctypes.c_size_t] * 3)(_outside("mprotect"))
        if protect(
            self._base + self._code_start, len(self._memory) - self._code_start, mmap.PROT_READ | mmap.PROT_EXEC
        ):
            raise BundleError("the system does not allow this process to run generated code")

    def __getitem__(self, name: str) -> int:
        return self._defined.get(name) or _outside(name)

    @property
    def names(self) -> list[str]:
        return list(self._defined)

    def _place(self, objects: Sequence[_Object]) -> None:
        """The pages of writable data, which only hand-written IR has, come first."""
        image = bytearray()
        for flags in (ALLOCATED | WRITABLE, ALLOCATED):
            image += bytes(-len(image) % mmap.PAGESIZE)
            self._code_start = len(image)
            for one in objects:
                for number, section in enumerate(one.sections):
                    if section.flags & (ALLOCATED | WRITABLE) == flags:
                        image += bytes(-len(image) % max(section.alignment, 1))
                        one.places[number] = len(image)
                        image += one.contents(section)
        self._first_slot, self._slots = len(image) + -len(image) % SLOT_BYTES, dict[int, int]()
        size = self._first_slot + SLOT_BYTES * (1 + sum(len(one.symbols) for one in objects))
        is_low = any(kind in ABSOLUTE_32 for one in objects for _, kind, _, _ in one.relocations())
        self._memory = private_memory(size, MAP_32BIT if is_low else 0)
        self._memory[: len(image)] = image
        self._base = ctypes.addressof(ctypes.c_char.from_buffer(self._memory))
        self._defined = {
            symbol.name: self._address(one, symbol)
            for one in objects
            for symbol in one.symbols
            if not symbol.is_local and symbol.section != UNDEFINED
        }

    def _address(self, one: _Object, symbol: _Symbol) -> int:
        if symbol.name in self._replacements:
            return self._replacements[symbol.name]
        if symbol.section == UNDEFINED:
            return self[symbol.name]
        return self._base + one.places[symbol.section] + symbol.value

    def _slot(self, address: int) -> int:
        """A library may lie too far away for a 32-bit offset, but its slot does not."""
        start = self._slots.setdefault(address, self._first_slot + SLOT_BYTES * len(self._slots))
        self._memory[start : start + SLOT_BYTES] = JUMP + struct.pack("<Q", address)
        return self._base + start

    def _relocate(self, one: _Object) -> None:
        for offset, kind, symbol, addend in one.relocations():
            address = self._address(one, symbol)
            if kind in THROUGH_TABLE:
                address = self._slot(address) + len(JUMP)
            elif kind in (CALL, *ABSOLUTE_32) and not 0 <= address - self._base < len(self._memory):
                address = self._slot(address)
            elif kind not in (ABSOLUTE_64, RELATIVE_32, CALL, RELATIVE_64, *ABSOLUTE_32):
                raise _LinkError(f"it has a relocation of type {kind}")
            origin = 0 if kind in (ABSOLUTE_64, *ABSOLUTE_32) else self._base + offset
            form = "<q" if kind in (ABSOLUTE_64, RELATIVE_64) else "<i"
            struct.pack_into(form, self._memory, offset, address + addend - origin)


def private_memory(size: int, flags: int = 0) -> mmap.mmap:
    """Whole pages, whose protection may be changed."""
    try:
        return mmap.mmap(-1, size, mmap.MAP_PRIVATE | flags)
    except OSError as error:
        if error.errno == errno.ENOMEM:
            raise MemoryError from None
        raise


@cache
def _outside(name: str) -> int:
    # A statically linked Python need not have loaded the math library.
    for library in ("libm.so.6", None):
        with suppress(AttributeError):
            return ctypes.cast(ctypes.CDLL(library)[name], ctypes.c_void_p).value or 0
    from glow.runtime.runner_utils import support_function

    if (function := support_function(name)) is not None:
        return ctypes.cast(function, ctypes.c_void_p).value or 0
    raise BundleError(f"the model's code calls a function that is not defined: {name}; --shared-libs can supply it")
