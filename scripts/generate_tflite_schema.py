"""Writes frontends/tflite/schema.json from the bindings that LiteRT ships, so that Glow needs no LiteRT to run."""

import inspect
import json
import re
from ast import literal_eval
from pathlib import Path
from typing import Any

from ai_edge_litert import schema_py_generated as bindings

OUTPUT = Path(__file__).parent.parent / "frontends/tflite/schema.json"

ENUMS = {
    "padding": "Padding",
    "fused_activation_function": "ActivationFunctionType",
    "mode": "MirrorPadMode",
    "weights_format": "FullyConnectedOptionsWeightsFormat",
    "kernel_type": "LSTMKernelType",
    "format": "DimensionType",
    **dict.fromkeys(("type", "output_type", "out_type", "idx_out_type", "quantized_bias_type"), "TensorType"),
}
UNIONS = {
    "builtin_options": "BuiltinOptions",
    "builtin_options2": "BuiltinOptions2",
    "details": "QuantizationDetails",
    "array_segments": "SparseIndexVector",
    "array_indices": "SparseIndexVector",
}
"""The bindings do not say which enum or union a field has."""
SHARED_OPTIONS = {
    "Pool2DOptions": ("AVERAGE_POOL_2D", "MAX_POOL_2D", "L2_POOL_2D"),
    "L2NormOptions": ("L2_NORMALIZATION",),
    "ReducerOptions": ("MEAN", "SUM", "REDUCE_PROD", "REDUCE_MAX", "REDUCE_MIN", "REDUCE_ANY", "REDUCE_ALL"),
    "SequenceRNNOptions": ("UNIDIRECTIONAL_SEQUENCE_RNN",),
    "Conv3DOptions": ("CONV_3D_TRANSPOSE",),
    "RandomOptions": ("RANDOM_STANDARD_NORMAL", "RANDOM_UNIFORM", "MULTINOMIAL"),
}
"""Every other operator's options are named after it."""


def members(enum: str) -> list[str]:
    numbers = {number: name for name, number in vars(getattr(bindings, enum)).items() if not name.startswith("_")}
    return [numbers[number] for number in range(len(numbers))]


def field(table: str, member: str) -> tuple[str, list[Any]]:
    """Its name, and then its slot, its type and its default."""
    name = re.sub(r"(?<!^)(?=[A-Z])", "_", member).lower()
    adder = inspect.getsource(getattr(bindings, f"{table}Add{member}"))
    [(kind, slot, default)] = re.findall(r"Prepend(\w+)Slot\((\d+), .*, (\S+)\)", adder)
    if kind != "UOffsetTRelative":
        is_enum = name in ENUMS and kind == "Int8"
        return name, [int(slot), ENUMS[name] if is_enum else kind.lower(), literal_eval(default)]
    getter = inspect.getsource(getattr(getattr(bindings, table), member))
    found = re.findall(r"obj = (\w+)\(\)", getter) or [x.lower() for x in re.findall(r"Get\(\S+\.(\w+)Flags", getter)]
    item = UNIONS[name] if ".Union(" in getter else found[0] if found else "string"
    return name, [int(slot), f"[{item}]" if ".Vector(" in getter else item, None]


def main() -> None:
    tables: dict[str, dict[str, list[Any]]] = {}
    waiting = ["Model", "StableHLOCompositeOptions"]
    waiting += [table for union in set(UNIONS.values()) - {"BuiltinOptions2"} for table in members(union)[1:]]
    while waiting:
        table = waiting.pop()
        names = [name.removeprefix(f"{table}Add") for name in vars(bindings) if name.startswith(f"{table}Add")]
        tables[table] = dict(field(table, name) for name in names)
        types = {type.strip("[]") for _, type, _ in tables[table].values()}
        waiting += [type for type in types if hasattr(bindings, f"{type}T") and type not in tables]
    tables = {name: fields for name, fields in tables.items() if fields}
    spelt = {name.lower(): name for name in tables}
    options = {name: spelt.get(name.replace("_", "").lower() + "options") for name in members("BuiltinOperator")}
    options |= {name: table for table, names in SHARED_OPTIONS.items() for name in names}
    sections: dict[str, dict[str, Any]] = {
        "enums": {name: members(name) for name in ("BuiltinOperator", *ENUMS.values())},
        "unions": {name: members(name) for name in UNIONS.values()},
        "tables": tables,
        "options": {name: table for name, table in options.items() if table},
    }
    rows = (
        f'"{key}": {{\n' + ",\n".join(f'  "{name}": {json.dumps(x)}' for name, x in sorted(section.items())) + "\n}"
        for key, section in sections.items()
    )
    OUTPUT.write_text("{\n" + ",\n".join(rows) + "\n}\n")


if __name__ == "__main__":
    main()
