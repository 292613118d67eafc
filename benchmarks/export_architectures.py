"""Export further architectures, with seeded random weights, to see how Glow fares away from the zoo.

Usage: export_architectures.py OUT_DIR [NAME...]

Writes what export_models.py writes. About half go through each of PyTorch's two exporters.
"""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import networks
import torch
import transformers as hf
from export_models import Builder, Inputs, OneOutput, export, images, main, seeded
from export_real_models import TORCHSCRIPT
from torch import Tensor, nn

DYNAMO: Mapping[str, Any] = {}


def shaken(model: nn.Module) -> nn.Module:
    """Parameters that start out all equal, such as biases and scales, would be optimised away."""
    with torch.no_grad():
        for parameter in model.parameters():
            if parameter.min() == parameter.max():
                parameter += 0.1 * torch.randn_like(parameter)
    return model


def classifier(config: Any) -> nn.Module:
    config.num_labels = 1000
    model = OneOutput(hf.AutoModelForImageClassification.from_config(config))
    has_batch_norm = any(isinstance(layer, nn.BatchNorm2d) for layer in model.modules())
    return seeded(model) if has_batch_norm else shaken(model)


def efficientnet_b0() -> nn.Module:
    sizes = {"width_coefficient": 1.0, "depth_coefficient": 1.0, "hidden_dim": 1280, "image_size": 224}
    return classifier(hf.EfficientNetConfig(**sizes))


def regnet() -> nn.Module:
    """RegNetY-800MF, whose convolutions have groups of 16 channels."""
    return classifier(hf.RegNetConfig(depths=[1, 3, 8, 2], hidden_sizes=[64, 128, 320, 768], groups_width=16))


def whisper_encoder() -> nn.Module:
    """Whisper-tiny's, on ten seconds of speech."""
    return OneOutput(shaken(hf.WhisperModel(hf.WhisperConfig(vocab_size=51865, max_source_positions=500)).encoder))


def llama() -> nn.Module:
    sizes = {"hidden_size": 576, "intermediate_size": 1536, "num_hidden_layers": 8, "vocab_size": 8000}
    config = hf.LlamaConfig(**sizes, num_attention_heads=9, num_key_value_heads=3)
    return OneOutput(shaken(hf.LlamaForCausalLM(config)), use_cache=False)


def deberta() -> nn.Module:
    """Half the layers of DeBERTa-v3-xsmall."""
    sizes = {"hidden_size": 384, "intermediate_size": 1536, "num_hidden_layers": 6, "num_attention_heads": 6}
    positions = {"relative_attention": True, "position_buckets": 256, "pos_att_type": ["p2c", "c2p"]}
    config = hf.DebertaV2Config(**sizes, **positions, vocab_size=8000, share_att_key=True, position_biased_input=False)
    return OneOutput(shaken(hf.DebertaV2Model(config)))


def lstm() -> nn.Module:
    cells = nn.LSTM(200, 256, num_layers=2, bidirectional=True, batch_first=True)
    return networks.Recurrent(nn.Embedding(8000, 200), cells, nn.Linear(512, 50))


def gru() -> nn.Module:
    cells = nn.GRU(400, 400, num_layers=2, batch_first=True)
    front, back = nn.Sequential(nn.Linear(161, 400), nn.ReLU()), nn.Sequential(nn.Linear(400, 161), nn.Sigmoid())
    return networks.Recurrent(front, cells, back)


def hifigan() -> nn.Module:
    model = hf.SpeechT5HifiGan(hf.SpeechT5HifiGanConfig(upsample_initial_channel=128))
    for layer in model.modules():
        if isinstance(layer, nn.Conv1d | nn.ConvTranspose1d):
            layer.reset_parameters()
    return model


def token_ids(length: int) -> Tensor:
    return torch.randint(8000, (1, length))


def masked_tokens() -> Inputs:
    return {"input_ids": token_ids(100), "attention_mask": (torch.arange(100) < 90).long()[None]}


def image(size: int = 224) -> Inputs:
    return {"pixel_values": images(size=size)}


def exported(model: Callable[[], nn.Module], inputs: Callable[[], Inputs], options: Any, path: Path) -> Inputs:
    return export(model(), inputs(), path, **options)


ARCHITECTURES: dict[str, tuple[Callable[[], nn.Module], Callable[[], Inputs], Mapping[str, Any]]] = {
    "convnext_tiny": (lambda: classifier(hf.ConvNextConfig()), image, DYNAMO),
    "whisper_encoder": (whisper_encoder, lambda: {"features": torch.randn(1, 80, 1000)}, TORCHSCRIPT),
    "llama": (llama, lambda: {"input_ids": token_ids(64)}, DYNAMO),
    "lstm": (lstm, lambda: {"input_ids": token_ids(100)}, TORCHSCRIPT),
    "hifigan": (hifigan, lambda: {"spectrogram": torch.randn(1, 100, 80)}, TORCHSCRIPT),
    "yolo": (lambda: seeded(networks.Yolo()), partial(image, 320), TORCHSCRIPT),
    "swin_tiny": (lambda: classifier(hf.SwinConfig()), image, TORCHSCRIPT),
    "efficientnet_b0": (efficientnet_b0, image, TORCHSCRIPT),
    "regnet": (regnet, image, DYNAMO),
    "densenet": (lambda: seeded(networks.densenet()), image, TORCHSCRIPT),
    "inception": (lambda: seeded(networks.inception()), image, DYNAMO),
    "unet": (lambda: seeded(networks.UNet()), partial(image, 256), DYNAMO),
    "video_net": (networks.video_net, lambda: {"clip": torch.randn(1, 3, 16, 64, 64)}, DYNAMO),
    "mobilevit": (lambda: classifier(hf.MobileViTConfig()), partial(image, 256), DYNAMO),
    "deberta": (deberta, masked_tokens, TORCHSCRIPT),
    "gru": (gru, lambda: {"spectrum": torch.randn(1, 100, 161)}, DYNAMO),
}
MODELS: dict[str, Builder] = {name: partial(exported, *parts) for name, parts in ARCHITECTURES.items()}

if __name__ == "__main__":
    main(MODELS)
