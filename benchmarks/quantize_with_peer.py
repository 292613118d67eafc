"""Quantizes models of the zoo with ONNX Runtime's tool, so that every engine is timed on the same int8 graph."""

import argparse
import json
import shutil
from typing import Any

from zoo import Model

RECIPES: dict[str, tuple[str, dict[str, Any]]] = {
    "resnet50_int8": ("resnet50", {}),
    "resnet50_uint8": ("resnet50", {"activation_type": "QUInt8", "per_channel": True}),
    "resnet50_qlinear": ("resnet50", {"activation_type": "QUInt8", "quant_format": "QOperator"}),
    "mobilenet_v2_uint8": ("mobilenet_v2", {"activation_type": "QUInt8", "per_channel": True}),
}
"""By name: the float model, and what differs from the tool's defaults, which are QDQ, signed and per tensor."""


def quantize(name: str) -> None:
    from onnxruntime import quantization

    origin, recipe = RECIPES[name]
    source, target = Model(origin), Model(name)
    kinds = {"activation_type": quantization.QuantType, "quant_format": quantization.QuantFormat}
    options = {key: kinds[key][value] if key in kinds else value for key, value in recipe.items()}
    samples = iter([source.inputs()])

    class Reader:
        def get_next(self) -> object:
            return next(samples, None)

    target.path.parent.mkdir(parents=True, exist_ok=True)
    quantization.quantize_static(source.path, target.path, Reader(), **options)
    shutil.copyfile(source.inputs_path, target.inputs_path)
    target.path.with_name("info.json").write_text(json.dumps({"from": origin, **recipe}) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", choices=list(RECIPES))
    for name in parser.parse_args().names:
        quantize(name)
