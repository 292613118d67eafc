"""The engines that Glow is measured against on a GPU. Each is None where it cannot use the device."""

from collections.abc import Callable, Mapping
from importlib.util import find_spec
from typing import Any

from glow.support.arrays import Array
from zoo import Model, Run, onnxruntime

_PROVIDERS = {
    "cuda": ("CUDAExecutionProvider",),
    "webgpu": ("WebGpuExecutionProvider", "DmlExecutionProvider"),
    "cpu": ("CPUExecutionProvider",),
}


def onnx_runtime(model: Model, device: str, tf32: bool) -> Run | None:
    provider = next((x for x in _PROVIDERS.get(device, ()) if x in onnxruntime.get_available_providers()), None)
    if provider is None:
        return None
    options = {"use_tf32": int(tf32)} if device == "cuda" else {}
    session = onnxruntime.InferenceSession(model.path, providers=[(provider, options)])
    # It falls back to the CPU, with only a warning, if the provider's libraries are missing.
    return (lambda inputs: session.run(None, inputs)) if provider in session.get_providers() else None


def _network(name: str) -> Any:
    """The zoo's architecture with random weights, which take the same time."""
    import torch
    import transformers as hf

    minilm = {"hidden_size": 384, "num_hidden_layers": 6, "num_attention_heads": 12, "intermediate_size": 1536}
    layers = torch.nn.Linear(10, 5), torch.nn.ReLU(), torch.nn.Linear(5, 2)
    builders: dict[str, Callable[[], Any]] = {
        "mlp": lambda: torch.nn.Sequential(*layers),
        "resnet50": lambda: hf.ResNetForImageClassification(hf.ResNetConfig(num_labels=1000)),
        "mobilenet_v2": lambda: hf.MobileNetV2ForImageClassification(
            hf.MobileNetV2Config(num_labels=1000, tf_padding=False)
        ),
        "minilm": lambda: hf.BertModel(hf.BertConfig(**minilm), add_pooling_layer=False),
        "vit_base": lambda: hf.ViTForImageClassification(hf.ViTConfig(num_labels=1000)),
        "distilgpt2": lambda: hf.GPT2LMHeadModel(hf.GPT2Config(n_layer=6, use_cache=False)),
    }
    return builders.get(name.removesuffix("_batch8"), lambda: None)()


def pytorch(model: Model, device: str, tf32: bool) -> Run | None:
    """In eager mode."""
    if not (find_spec("torch") and find_spec("transformers")):
        return None
    import torch

    place = {"webgpu": "mps" if torch.backends.mps.is_available() else "cuda"}.get(device, device)
    if (place == "cuda" and not torch.cuda.is_available()) or (network := _network(model.name)) is None:
        return None
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = tf32
    torch.backends.cudnn.benchmark = True
    network = network.eval().to(place)

    def run(inputs: Mapping[str, Array]) -> list[Array]:
        with torch.inference_mode():
            result = network(**{name: torch.from_numpy(array).to(place) for name, array in inputs.items()})
            return [(result if isinstance(result, torch.Tensor) else result[0]).cpu().numpy()]

    return run


GPU_PEERS: dict[str, Callable[[Model, str, bool], Run | None]] = {"ONNX Runtime": onnx_runtime, "PyTorch": pytorch}
