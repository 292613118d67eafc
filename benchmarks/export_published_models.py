"""Export the models that users get from other people's tools, with the symbolic shapes that those give them.

Usage: export_published_models.py OUT_DIR [NAME...]

Writes what export_models.py writes.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import torch
import transformers as hf
from export_models import Builder, Inputs, main, tokens
from huggingface_hub import hf_hub_download

SMOLLM2 = "HuggingFaceTB/SmolLM2-135M-Instruct"
VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"


def smollm2_int4(path: Path) -> Inputs:
    """From onnxruntime-genai's exporter, which uses ONNX Runtime's own operators for attention and 4-bit weights."""
    with tempfile.TemporaryDirectory() as cache:
        options = ["-m", SMOLLM2, "-o", str(path.parent), "-c", cache, "-p", "int4", "-e", "cpu"]
        command = [sys.executable, "-m", "onnxruntime_genai.models.builder", *options]
        # Shared embeddings would need GatherBlockQuantized, which Glow lacks.
        extra = ["--extra_options", "hf_token=false", "shared_embeddings=false"]
        subprocess.run([*command, *extra], env=os.environ | {"ORT_DISABLE_TELEMETRY": "1"}, check=True)
    config, length, past = hf.AutoConfig.from_pretrained(SMOLLM2), 8, 3
    inputs = {
        "input_ids": tokens(SMOLLM2, length, pad=False)["input_ids"],
        "attention_mask": torch.ones(1, past + length, dtype=torch.int64),
    }
    shape = (1, config.num_key_value_heads, past, config.head_dim)
    for layer in range(config.num_hidden_layers):
        inputs |= {f"past_key_values.{layer}.{kind}": torch.randn(shape) for kind in ("key", "value")}
    return inputs


def piper(path: Path) -> Inputs:
    """A voice for text to speech. The first and the last of its scales are those of its random noise."""
    shutil.copyfile(hf_hub_download("rhasspy/piper-voices", VOICE), path)
    phonemes = 40
    return {
        "input": torch.randint(1, 100, (1, phonemes)),
        "input_lengths": torch.tensor([phonemes]),
        "scales": torch.tensor([0.0, 1.0, 0.0]),
    }


MODELS: dict[str, Builder] = {builder.__name__: builder for builder in (smollm2_int4, piper)}

if __name__ == "__main__":
    main(MODELS)
