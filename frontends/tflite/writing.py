"""Writes a `Model` as the bytes of a .tflite file."""

import hashlib
from collections.abc import Iterable

import numpy as np

from glow.frontends.tflite.flatbuffer import Table, Variant, write_root
from glow.frontends.tflite.model import Model, Operator, Subgraph, Tensor
from glow.frontends.tflite.reading import DYNAMIC, OMITTED
from glow.frontends.tflite.schema import SCHEMA_VERSION, schema
from glow.support.arrays import Array
from glow.support.dtypes import bits_of

LAST_OLD_CODE = 127
"""The first field for an operator's code has one byte, and this in it stands for all later operators."""


def encode_model(model: Model) -> bytearray:
    encoder = _Encoder()
    numbers: list[dict[Tensor, int]] = [{} for _ in model.subgraphs]
    subgraphs = list(map(encoder.subgraph, model.subgraphs, numbers))
    signatures = [
        {"signature_key": signature.key, "subgraph_index": signature.subgraph}
        | {
            key: [{"name": name, "tensor_index": numbers[signature.subgraph][x]} for name, x in ends.items()]
            for key, ends in (("inputs", signature.inputs), ("outputs", signature.outputs))
        }
        for signature in model.signatures
    ]
    root = {
        "version": SCHEMA_VERSION,
        "description": model.description,
        "operator_codes": [_code(*key) for key in encoder.codes],
        "subgraphs": subgraphs,
        "signature_defs": signatures,
        "buffers": encoder.buffers,
    }
    return write_root(root, "Model")


def _code(name: str, version: int, is_custom: bool) -> Table:
    number = schema().enums["BuiltinOperator"].index("CUSTOM" if is_custom else name)
    numbers = {"builtin_code": number, "deprecated_builtin_code": min(number, LAST_OLD_CODE), "version": version}
    return numbers | {"custom_code": name if is_custom else None}


def _packed(data: Array) -> Array:
    """The bytes of an array."""
    raw, bits = np.ascontiguousarray(data).reshape(-1).view(np.uint8), bits_of(data.dtype)
    if not 1 < bits < 8:
        return raw
    groups = np.pad(raw & 2**bits - 1, (0, -raw.size % (8 // bits))).reshape(-1, 8 // bits)
    packed: Array = (groups << np.arange(0, 8, bits, dtype=np.uint8)).sum(1, np.uint8)
    return packed


class _Encoder:
    def __init__(self) -> None:
        self.codes: dict[tuple[str, int, bool], int] = {}
        self.buffers: list[Table] = [{}]
        self._digests: dict[bytes, int] = {}

    def subgraph(self, subgraph: Subgraph, numbers: dict[Tensor, int]) -> Table:
        """Fills in the numbers of its tensors."""

        def numbered(tensors: Iterable[Tensor | None]) -> list[int]:
            return [OMITTED if x is None else numbers.setdefault(x, len(numbers)) for x in tensors]

        inputs = numbered(subgraph.inputs)
        operators = [
            {"inputs": numbered(x.inputs), "outputs": numbered(x.outputs), "intermediates": numbered(x.intermediates)}
            | self.operator(x)
            for x in subgraph.operators
        ]
        table = {"name": subgraph.name, "inputs": inputs, "outputs": numbered(subgraph.outputs), "operators": operators}
        return table | {"tensors": list(map(self.tensor, numbers))}

    def operator(self, operator: Operator) -> Table:
        key = operator.name, operator.version, operator.custom_options is not None
        table: Table = {"opcode_index": self.codes.setdefault(key, len(self.codes))}
        if operator.custom_options is not None:
            table["custom_options"] = operator.custom_options
        elif options := schema().options.get(operator.name):
            union = "builtin_options" if options in schema().unions["BuiltinOptions"] else "builtin_options2"
            table[union] = Variant(options, dict(operator.options))
        return table

    def tensor(self, tensor: Tensor) -> Table:
        table: Table = {"name": tensor.name, "type": tensor.type, "is_variable": tensor.is_variable, "has_rank": True}
        table["shape"] = [1 if size is None else size for size in tensor.shape]
        if None in tensor.shape:
            table["shape_signature"] = [DYNAMIC if size is None else size for size in tensor.shape]
        if (q := tensor.quantization) is not None:
            zero = q.zero.astype(np.int64)
            table["quantization"] = {"scale": q.scale, "zero_point": zero, "quantized_dimension": q.axis or 0}
        if tensor.data is not None:
            raw = _packed(tensor.data)
            table["buffer"] = self._digests.setdefault(hashlib.sha256(raw.data).digest(), len(self.buffers))
            if table["buffer"] == len(self.buffers):
                self.buffers.append({"data": raw})
        return table
