"""Export the real models that test/acceptance compares with ONNX Runtime.

Usage: export_real_models.py OUT_DIR [NAME...]

Writes what export_models.py writes. T5's encoder and DETR go through PyTorch's dynamo exporter, and the others through
its TorchScript exporter. All but DETR have symbolic dimensions.
"""

import re
from pathlib import Path
from typing import Any

import torch
import transformers as hf
from export_models import Builder, Inputs, OneOutput, export, images, main, tokens
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn

T5 = "google-t5/t5-small"
TORCHSCRIPT = {"dynamo": False, "opset_version": 17}
SAMPLE_RATE = 16_000
DETR = "facebook/detr-resnet-50"
DETR_BACKBONE = "model.backbone.conv_encoder.model."
DETR_IMAGE_SIZE = 256


def t5_encoder(path: Path) -> Inputs:
    model = OneOutput(hf.T5EncoderModel.from_pretrained(T5, attn_implementation="eager"))
    inputs = {name: torch.cat([value, value]) for name, value in tokens(T5, 24).items()}
    inputs["attention_mask"][1, 17:] = 0
    axes = {0: "batch", 1: "length"}
    return export(model, inputs, path, dynamic_shapes=(axes, axes))


class T5Decoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.model = hf.T5ForConditionalGeneration.from_pretrained(T5, attn_implementation="eager")

    def forward(self, input_ids: Tensor, encoded: Tensor, mask: Tensor) -> Any:
        options = {"encoder_outputs": (encoded,), "attention_mask": mask, "use_cache": False}
        return self.model(decoder_input_ids=input_ids, **options).logits


def t5_decoder(path: Path) -> Inputs:
    decoder, source = T5Decoder().eval(), tokens(T5, 24)
    with torch.no_grad():
        encoded = decoder.model.encoder(**source)[0]
    inputs = {"input_ids": tokens(T5, 9)["input_ids"], "encoded": encoded, "mask": source["attention_mask"]}
    axes = {name: {0: "batch", 1: "length" if name == "input_ids" else "source_length"} for name in inputs}
    return export(decoder, inputs, path, dynamic_axes=axes, **TORCHSCRIPT)


def wav2vec2(path: Path) -> Inputs:
    """One second of a rising tone with noise."""
    model = OneOutput(hf.Wav2Vec2ForCTC.from_pretrained("facebook/wav2vec2-base-960h"))
    seconds = torch.arange(SAMPLE_RATE) / SAMPLE_RATE
    audio = torch.sin(2000 * seconds * (1 + seconds)) + 0.3 * torch.randn(1, SAMPLE_RATE)
    return export(model, {"audio": audio}, path, dynamic_axes={"audio": {0: "batch", 1: "samples"}}, **TORCHSCRIPT)


def _backbone_key(key: str) -> str:
    """From timm's name for a weight of ResNet to transformers' own."""
    parts = {"conv": "convolution", "bn": "normalization"}
    key = re.sub(r"^(conv|bn)1", lambda m: f"embedder.embedder.{parts[m[1]]}", key)
    key = re.sub(r"^layer(\d)", lambda m: f"encoder.stages.{int(m[1]) - 1}.layers", key)
    key = re.sub(r"(conv|bn)(\d)", lambda m: f"layer.{int(m[2]) - 1}.{parts[m[1]]}", key)
    return key.replace("downsample.0", "shortcut.convolution").replace("downsample.1", "shortcut.normalization")


class Detector(nn.Module):
    """The published weights in transformers' own ResNet, since timm's would need torchvision."""

    def __init__(self) -> None:
        super().__init__()
        config = hf.DetrConfig.from_pretrained(DETR)
        config.backbone_config = hf.ResNetConfig(out_features=["stage4"])
        self.model = hf.DetrForObjectDetection.from_pretrained(DETR, config=config)
        weights = {
            _backbone_key(key.removeprefix(DETR_BACKBONE)): value
            for key, value in load_file(hf_hub_download(DETR, "model.safetensors")).items()
            if key.startswith(DETR_BACKBONE)
        }
        self.model.model.backbone.model.load_state_dict(weights, strict=True)

    def forward(self, pixel_values: Tensor, pixel_mask: Tensor) -> tuple[Tensor, Tensor]:
        found = self.model(pixel_values, pixel_mask)
        return found.logits, found.pred_boxes


def detr(path: Path) -> Inputs:
    """The last quarter of the image is padding."""
    mask = torch.ones(1, DETR_IMAGE_SIZE, DETR_IMAGE_SIZE, dtype=torch.int64)
    mask[:, :, DETR_IMAGE_SIZE * 3 // 4 :] = 0
    return export(Detector(), {"pixel_values": images(size=DETR_IMAGE_SIZE), "pixel_mask": mask}, path)


class CachedDecoder(nn.Module):
    """Takes and gives the keys and the values of each layer in turn."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, input_ids: Tensor, attention_mask: Tensor, position_ids: Tensor, *past: Tensor) -> Any:
        cache = hf.DynamicCache()
        for layer, (keys, values) in enumerate(zip(past[::2], past[1::2])):
            cache.update(keys, values, layer)
        options = {"attention_mask": attention_mask, "position_ids": position_ids, "past_key_values": cache}
        logits = self.model(input_ids, **options, use_cache=True).logits
        return logits, *(tensor for layer in cache.layers for tensor in (layer.keys, layer.values))


def distilgpt2_cache(path: Path) -> Inputs:
    """One graph serves the prompt, with an empty cache, and each later token."""
    repo, length, past = "distilbert/distilgpt2", 8, 3
    model = hf.AutoModelForCausalLM.from_pretrained(repo, dtype=torch.float32, attn_implementation="eager")
    config = model.config
    names = [f"{kind}_{layer}" for layer in range(config.n_layer) for kind in ("keys", "values")]
    inputs = {
        "input_ids": tokens(repo, length, pad=False)["input_ids"],
        "attention_mask": torch.ones(1, past + length, dtype=torch.int64),
        "position_ids": torch.arange(past, past + length)[None],
    }
    axes = {name: {0: "batch", 1: "total" if name == "attention_mask" else "length"} for name in inputs}
    for name in names:
        inputs[f"past_{name}"] = torch.randn(1, config.n_head, past, config.n_embd // config.n_head)
        axes[f"past_{name}"] = {0: "batch", 2: "past"}
    outputs = ["logits", *(f"present_{name}" for name in names)]
    return export(CachedDecoder(model), inputs, path, output_names=outputs, dynamic_axes=axes, **TORCHSCRIPT)


MODELS: dict[str, Builder] = {
    builder.__name__: builder for builder in (t5_encoder, t5_decoder, wav2vec2, detr, distilgpt2_cache)
}

if __name__ == "__main__":
    main(MODELS)
