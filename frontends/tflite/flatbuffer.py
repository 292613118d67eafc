"""Reads and writes FlatBuffers by the schema. A table is a dictionary, and a vector of scalars is an array.

The reader trusts nothing: it checks every offset, and does no more work than the size of the file warrants.
"""

import struct
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from glow.frontends.tflite.recognition import IDENTIFIER
from glow.frontends.tflite.schema import Field, schema
from glow.support.arrays import Array
from glow.support.errors import ModelError, UnsupportedError

Table = dict[str, Any]

SCALARS = {
    "bool": "?",
    "int8": "b",
    "uint8": "B",
    "int16": "h",
    "uint16": "H",
    "int32": "i",
    "uint32": "I",
    "int64": "q",
    "uint64": "Q",
    "float32": "f",
}
"""With their codes in `struct`."""
OFFSET_BYTES = 4
VTABLE_HEADER_BYTES = 4
DATA_ALIGNMENT = 16
"""LiteRT's kernels read weights in place, with aligned vector loads."""
MAX_SHARING = 8
"""Many offsets may lead to the same bytes. A file in which that multiplies its size by more than this is refused."""
MAX_BYTES = 2**31 - 1


@dataclass(frozen=True)
class Variant:
    """The value of a union."""

    table: str
    fields: Table


def default_of(field: Field) -> Any:
    members = schema().enums.get(field.type)
    return field.default if members is None else members[field.default]


def defaults_of(table: str) -> Table:
    return {name: default_of(field) for name, field in schema().tables.get(table, {}).items()}


def read_root(data: Array, table: str) -> Table:
    """`data` is an array of bytes, which the arrays in the result are views of."""
    reader = _Reader(data)
    return reader.table(reader.follow(0, table), table)


class _Reader:
    def __init__(self, data: Array) -> None:
        self.data, self.budget = data, MAX_SHARING * data.size

    def span(self, start: int, size: int, what: str) -> Array:
        if start < 0 or start + size > self.data.size:
            raise ModelError(f"{what} lies at bytes {start:,} to {start + size:,} of {self.data.size:,}")
        return self.data[start : start + size]

    def spend(self, size: int) -> None:
        self.budget -= size
        if self.budget < 0:
            raise ModelError("its offsets lead to the same bytes over and over")

    def scalar(self, position: int, code: str, what: str) -> Any:
        return struct.unpack(f"<{code}", self.span(position, struct.calcsize(code), what).data)[0]

    def follow(self, position: int, what: str) -> int:
        return position + int(self.scalar(position, "I", what))

    def table(self, position: int, table: str) -> Table:
        self.spend(OFFSET_BYTES)
        vtable = position - self.scalar(position, "i", f"a {table}")
        size = self.scalar(vtable, "H", f"the vtable of a {table}")
        entries = self.span(vtable, size - size % 2, f"the vtable of a {table}")[VTABLE_HEADER_BYTES:].view("<u2")
        fields: Table = {}
        for name, field in schema().tables.get(table, {}).items():
            offset, type = int(entries[field.slot]) if field.slot < entries.size else 0, field.type
            if not offset:
                fields[name] = default_of(field)
            elif (members := schema().unions.get(type)) is None:
                fields[name] = self.value(position + offset, type, f"{table}.{name}")
            elif 0 < (number := fields[f"{name}_type"]) < len(members):
                fields[name] = Variant(members[number], self.value(position + offset, members[number], name))
            else:
                fields[name] = None
        return fields

    def value(self, position: int, type: str, what: str) -> Any:
        if type in SCALARS:
            return self.scalar(position, SCALARS[type], what)
        if (members := schema().enums.get(type)) is not None:
            if (number := self.scalar(position, "B", what)) >= len(members):
                raise ModelError(f"{what} is {number}, which is no {type}")
            return members[number]
        target = self.follow(position, what)
        if type != "string" and not type.startswith("["):
            return self.table(target, type)
        item, start, count = type.strip("[]"), target + OFFSET_BYTES, self.scalar(target, "I", what)
        items = self.span(start, count * struct.calcsize(SCALARS.get(item, "B" if type == "string" else "I")), what)
        # Vectors of bytes hold the weights, which tensors may well share, and are never copied here.
        self.spend(0 if item == "uint8" else items.size)
        if type == "string":
            return items.tobytes().decode(errors="replace")
        if item in SCALARS:
            return items.view(item)
        return [self.value(start + OFFSET_BYTES * index, item, what) for index in range(count)]


def write_root(fields: Table, table: str) -> bytearray:
    """Fields that are missing or None keep their defaults."""
    writer = _Writer(bytearray(OFFSET_BYTES) + IDENTIFIER)
    writer.link(0, fields, table)
    return writer.data


@dataclass(frozen=True)
class _Writer:
    """Offsets point forwards, so each table is followed by what it refers to."""

    data: bytearray

    def append(self, chunk: bytes, alignment: int = OFFSET_BYTES, header: int = 0) -> int:
        """Gives where the chunk starts. It is aligned after its header."""
        self.data.extend(bytes(-(len(self.data) + header) % alignment))
        if len(self.data) + len(chunk) > MAX_BYTES:
            raise UnsupportedError("a TFLite model of 2 GiB or more cannot be written; quantize its weights")
        self.data.extend(chunk)
        return len(self.data) - len(chunk)

    def link(self, position: int, value: Any, type: str) -> None:
        is_vector = type == "string" or type.startswith("[")
        target = self.vector(value, type) if is_vector else self.table(value, type)
        struct.pack_into("<I", self.data, position, target - position)

    def vector(self, items: Any, type: str) -> int:
        item = type.strip("[]")
        if type == "string":
            text = items.encode(errors="replace")
            return self.append(struct.pack("<I", len(text)) + text + b"\0")
        if item in SCALARS:
            array = np.asarray(items, item)
            alignment = DATA_ALIGNMENT if item == "uint8" else max(array.itemsize, OFFSET_BYTES)
            return self.append(struct.pack("<I", array.size) + array.tobytes(), alignment, OFFSET_BYTES)
        start = self.append(struct.pack("<I", len(items)) + bytes(OFFSET_BYTES * len(items)))
        for index, value in enumerate(items, 1):
            self.link(start + OFFSET_BYTES * index, value, item)
        return start

    def table(self, given: Mapping[str, Any], table: str) -> int:
        declared = schema().tables.get(table, {})
        values = {name: value for name, value in given.items() if value is not None}
        for name, value in list(values.items()):
            if isinstance(value, Variant):
                values[f"{name}_type"] = schema().unions[declared[name].type].index(value.table)
        body, entries = bytearray(OFFSET_BYTES), [0] * (1 + max((declared[x].slot for x in values), default=-1))
        children, alignment = [], OFFSET_BYTES
        for name, value in values.items():
            field = declared[name]
            if field.type in schema().enums:
                chunk = bytes([schema().enums[field.type].index(value)])
            else:
                chunk = struct.pack(f"<{SCALARS[field.type]}", value) if field.type in SCALARS else bytes(OFFSET_BYTES)
            body += bytes(-len(body) % len(chunk))
            entries[field.slot], alignment = len(body), max(alignment, len(chunk))
            if isinstance(value, Variant):
                children.append((len(body), value.fields, value.table))
            elif field.default is None:
                children.append((len(body), value, field.type))
            body += chunk
        size = VTABLE_HEADER_BYTES + 2 * len(entries)
        vtable = self.append(struct.pack(f"<{2 + len(entries)}H", size, len(body), *entries), 2)
        start = self.append(bytes(body), alignment)
        struct.pack_into("<i", self.data, start, start - vtable)
        for offset, value, type in children:
            self.link(start + offset, value, type)
        return start
