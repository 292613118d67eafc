"""Makes the quantized models of the zoo. ONNX Runtime's tool makes those that the peers are timed on."""

import argparse
import json
import shutil
from typing import Any

import onnx

import glow
from zoo import DECODER, Model

BY_PEER: dict[str, tuple[str, dict[str, Any]]] = {
    "resnet50_int8": ("resnet50", {}),
    "resnet50_uint8": ("resnet50", {"activation_type": "QUInt8", "per_channel": True}),
    "resnet50_qlinear": ("resnet50", {"activation_type": "QUInt8", "quant_format": "QOperator"}),
    "mobilenet_v2_uint8": ("mobilenet_v2", {"activation_type": "QUInt8", "per_channel": True}),
}
"""By name: the float model, and what differs from the tool's defaults, which are QDQ, signed and per tensor."""
BY_GLOW = {f"{DECODER}_{type}": (DECODER, {"mode": f"weights-{type}"}) for type in ("int8", "int4")}


def quantize_with_peer(source: Model, target: Model, recipe: dict[str, Any]) -> None:
    from onnxruntime import quantization

    kinds = {"activation_type": quantization.QuantType, "quant_format": quantization.QuantFormat}
    options = {key: kinds[key][value] if key in kinds else value for key, value in recipe.items()}
    samples = iter([source.inputs()])

    class Reader:
        def get_next(self) -> object:
            return next(samples, None)

    quantization.quantize_static(source.path, target.path, Reader(), **options)


def make(name: str) -> None:
    origin, recipe = (BY_PEER | BY_GLOW)[name]
    source, target = Model(origin), Model(name)
    target.path.parent.mkdir(parents=True, exist_ok=True)
    if name in BY_PEER:
        quantize_with_peer(source, target, recipe)
    else:
        onnx.save(glow.quantize(source.path, **recipe), target.path)
    shutil.copyfile(source.inputs_path, target.inputs_path)
    target.path.with_name("info.json").write_text(json.dumps({"from": origin, **recipe}) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", choices=[*BY_PEER, *BY_GLOW])
    for name in parser.parse_args().names:
        make(name)
