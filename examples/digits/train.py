"""Trains the digit classifier, and writes it and its test images next to this file.

Needs torch, onnx, onnxscript and scikit-learn. The data is scikit-learn's copy of "Optical Recognition of Handwritten
Digits" (E. Alpaydin and C. Kaynak, UCI Machine Learning Repository, CC BY 4.0): 1,797 labelled images of 8x8 pixels.
"""

from pathlib import Path

import numpy as np
import onnx
import torch
from sklearn.datasets import load_digits
from torch import nn

FOLDER = Path(__file__).parent
EPOCHS, BATCH = 25, 32
WHITE = 16


def network() -> nn.Module:
    return nn.Sequential(
        *(nn.Conv2d(1, 16, 3, padding=1), nn.BatchNorm2d(16), nn.ReLU()),
        *(nn.Conv2d(16, 32, 3, padding=1), nn.BatchNorm2d(32), nn.ReLU()),
        *(nn.MaxPool2d(2), nn.Flatten(), nn.Linear(32 * 4 * 4, 10)),
    )


def export(model: nn.Module, path: Path) -> None:
    batch = {0: torch.export.Dim("batch")}
    names = {"input_names": ["images"], "output_names": ["scores"]}
    proto = torch.onnx.export(model.eval(), (torch.zeros(2, 1, 8, 8),), dynamic_shapes=[batch], **names).model_proto
    # The exporter's notes hold stack traces, with the paths of this machine.
    graph = proto.graph
    for part in (proto, graph, *graph.node, *graph.input, *graph.output, *graph.value_info):
        del part.metadata_props[:]
    onnx.save(proto, path)


def main() -> None:
    torch.manual_seed(0)
    digits = load_digits()
    pixels, labels = digits.images.astype(np.uint8)[:, None], digits.target.astype(np.uint8)
    held_out = np.arange(len(labels)) % 5 == 0
    images, targets = torch.tensor(pixels[~held_out]).float() / WHITE, torch.tensor(labels[~held_out]).long()
    model = network()
    optimizer = torch.optim.Adam(model.parameters(), lr=1e-3)
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(targets)).split(BATCH):
            optimizer.zero_grad()
            nn.functional.cross_entropy(model(images[batch]), targets[batch]).backward()
            optimizer.step()
    export(model, FOLDER / "digits.onnx")
    np.savez_compressed(
        FOLDER / "test_set.npz", images=pixels[held_out].astype(np.float32) / WHITE, labels=labels[held_out]
    )


if __name__ == "__main__":
    main()
