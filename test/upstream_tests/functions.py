"""Cuts the functions out of a chunk, and makes inputs for them. It reads mlir-opt's text, and needs nothing of Glow."""

import math
import re
from dataclasses import dataclass

import ml_dtypes
import numpy as np

DTYPES = {"f16": "float16", "bf16": ml_dtypes.bfloat16, "f32": "float32", "f64": "float64", "i1": "bool"}
DTYPES |= {"i8": "int8", "i16": "int16", "i32": "int32", "i64": "int64", "index": "int64"}
MAX_ELEMENTS = 1 << 17
MAX_LANES = 1024
_TYPE = re.compile(r"(?:(tensor|memref|vector)<((?:[\d?]+x)*))?(\w+)(?:, (.*))?>?")
_NEEDS_POSITIVE = re.compile(r"arith\.(sh[lr]|index_cast|fptoui)|gather|scatter|vector\.(extract|insert)")


@dataclass(frozen=True)
class Type:
    text: str
    kind: str
    shape: tuple
    element: str

    @staticmethod
    def of(text):
        """None unless an array can stand for a value of this type."""
        match = _TYPE.fullmatch(text)
        if not match or match[3] not in DTYPES or (match[1] == "tensor" and match[4]):
            return None
        shape = tuple(None if size == "?" else int(size) for size in (match[2] or "").split("x")[:-1])
        if math.prod(size or 4 for size in shape) > (MAX_LANES if match[1] == "vector" else MAX_ELEMENTS):
            return None
        return Type(text, match[1] or "scalar", shape, match[3])

    def holds_row_major(self, shape):
        layout = re.search(r"strided<\[(.*)\](?:, offset: (.*?))?>", self.text)
        if layout is None:
            return "affine_map" not in self.text
        strides = [math.prod(shape[axis + 1 :]) for axis in range(len(shape))]
        written = [*filter(None, layout[1].split(", ")), layout[2] or "0"]
        return all(x in ("?", str(y)) for x, y in zip(written, [*strides, 0]))


@dataclass(frozen=True)
class Function:
    name: str
    """The chunk's name, and the symbol."""
    text: str
    """A module with the function, named `@main_graph`, and the symbols that it needs."""
    inputs: tuple
    outputs: tuple

    def arguments(self, size, index):
        """Every dynamic size is `size`, and every scalar index is `index`. The floats add and multiply exactly."""
        random, arrays = np.random.default_rng(0), []
        integers = [1, 2, 3] if _NEEDS_POSITIVE.search(self.text) else [-7, -4, -3, -2, 1, 2, 3, 5, 6]
        for type in self.inputs:
            shape = [size if extent is None else extent for extent in type.shape]
            if math.prod(shape) > MAX_ELEMENTS or not type.holds_row_major(shape):
                return None
            if type.element == "index":
                values = random.integers(0, 3, shape) if shape else index
            elif type.element == "i1":
                values = random.integers(0, 2, shape)
            else:
                values = random.choice(integers, shape) / (1 if type.element[0] == "i" else 4)
            arrays.append(np.array(values).astype(DTYPES[type.element]))
        return arrays


def functions_of(chunk):
    """Those that take and give only arrays, and that give something or can write to something."""
    module = chunk.normal.partition("\n{-#")
    symbols = {}
    for op in re.split(r"\n(?=  [^\s}^])", module[0].rpartition("\n}")[0])[1:]:
        if match := re.match(r"  (?:func\.func|memref\.global) [^@]*@([\w$.]+)", op):
            symbols[match[1]] = op
    for name, op in symbols.items():
        header = op.partition("\n")[0]
        if not op.startswith("  func.func") or not header.endswith("{"):
            continue
        signature = _split(header[header.index("(") :], " ")
        results = signature[2] if signature[1] == "->" else "()"
        listed = _split(results[1:-1], ",") if results.startswith("(") else [results]
        inputs = tuple(Type.of(_split(x, " ")[1]) for x in _split(signature[0][1:-1], ","))
        outputs = tuple(Type.of(_split(x, " ")[0]) for x in listed)
        if None in inputs + outputs or not (outputs or any(x.kind == "memref" for x in inputs)):
            continue
        needed = [name]
        for user in needed:
            needed += [
                x for x in dict.fromkeys(re.findall(r"@([\w$.]+)", symbols[user])) if x not in needed and x in symbols
            ]
        text = "\n".join(symbols[x] for x in needed).replace(
            "func.func private", "func.func", op.startswith("  func.func private")
        )
        text = re.sub(rf"@{re.escape(name)}(?![\w$.])", "@main_graph", text)
        yield Function(f"{chunk.name}@{name}", f"{text}\n{module[1]}{module[2]}", inputs, outputs)


def _split(text, separator):
    """At the separators outside all brackets."""
    parts, depth = [""], 0
    for token in re.findall(r'"[^"]*"|->|[<>]=|.', text):
        depth += (token in "([{<") - (token in ")]}>")
        if token == separator and not depth:
            parts.append("")
        else:
            parts[-1] += token
    return [part.strip() for part in parts if part.strip()]
