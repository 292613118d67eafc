"""Writes the table that the onnx dialect is built from: `python scripts/generate_onnx_schemas.py`.

Changing OPSET changes what saved IR means, so it needs a migration for modules that record the old one.
"""

import json
from pathlib import Path
from typing import Any

import onnx
from onnx.defs import OpSchema

OPSET = 29
TABLE = Path(__file__).parent.parent / "dialects" / "onnx" / "schemas.json"


def parameter(formal: OpSchema.FormalParameter) -> list[str]:
    kind = str(formal.option).rpartition(".")[2].lower()
    return [formal.name, formal.type_str, kind if formal.is_homogeneous or kind != "variadic" else "mixed"]


def attribute(definition: OpSchema.Attribute) -> list[Any]:
    default = onnx.helper.get_attribute_value(definition.default_value) if definition.default_value.type else None
    if isinstance(default, list):
        default = [item.decode() if isinstance(item, bytes) else item for item in default]
    kind = str(definition.type).rpartition(".")[2].lower()
    return [kind, definition.required, default.decode() if isinstance(default, bytes) else default]


def entry(schema: OpSchema) -> dict[str, Any]:
    return {
        "inputs": [parameter(formal) for formal in schema.inputs],
        "outputs": [parameter(formal) for formal in schema.outputs],
        "attributes": {name: attribute(schema.attributes[name]) for name in sorted(schema.attributes)},
        "types": {
            constraint.type_param_str: " ".join(sorted(constraint.allowed_type_strs)).replace("tensor", "")
            for constraint in schema.type_constraints
        },
    }


def table() -> str:
    """JSON, with a line for each operator."""
    names = sorted({schema.name for schema in onnx.defs.get_all_schemas() if schema.domain == ""})
    schemas = [onnx.defs.get_schema(name, OPSET) for name in names if onnx.defs.has(name, OPSET)]
    lines = [f'"{schema.name}":{json.dumps(entry(schema), separators=(",", ":"))}' for schema in schemas]
    return f'{{"opset":{OPSET},"operators":{{\n' + ",\n".join(lines) + "\n}}\n"


if __name__ == "__main__":
    TABLE.write_text(table())
