"""Small networks of well-known designs that transformers does not have, for export_architectures.py."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate, max_pool2d


def unit(inputs: int, outputs: int, size: int = 3, stride: int = 1, act: Any = nn.ReLU, **options: Any) -> nn.Module:
    padding = size // 2 * options.get("dilation", 1)
    convolution = nn.Conv2d(inputs, outputs, size, stride, padding, bias=False, **options)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), act())


def head(channels: int) -> list[nn.Module]:
    return [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(channels, 1000)]


class Branches(nn.Module):
    """Concatenates the channels of several networks that read one input."""

    def __init__(self, *branches: nn.Module) -> None:
        super().__init__()
        self.branches = nn.ModuleList(branches)

    def forward(self, x: Tensor) -> Any:
        return torch.cat([branch(x) for branch in self.branches], 1)


def densenet(growth: int = 32, depths: tuple[int, ...] = (6, 12, 24, 16)) -> nn.Module:
    """DenseNet-121."""
    layers, width = [unit(3, 64, 7, 2), nn.MaxPool2d(3, 2, 1)], 64
    for block, depth in enumerate(depths):
        if block:
            layers += [nn.BatchNorm2d(width), nn.ReLU(), nn.Conv2d(width, width // 2, 1), nn.AvgPool2d(2)]
            width //= 2
        for _ in range(depth):
            new = nn.BatchNorm2d(width), nn.ReLU(), unit(width, 4 * growth, 1), nn.Conv2d(4 * growth, growth, 3, 1, 1)
            layers.append(Branches(nn.Identity(), nn.Sequential(*new)))
            width += growth
    return nn.Sequential(*layers, nn.BatchNorm2d(width), nn.ReLU(), *head(width))


def inception() -> nn.Module:
    """In the manner of GoogLeNet, with widths that no register tile divides."""

    def block(inputs: int, width: int) -> nn.Module:
        return Branches(
            unit(inputs, 2 * width, 1),
            nn.Sequential(unit(inputs, 3 * width, 1), unit(3 * width, 4 * width)),
            nn.Sequential(unit(inputs, width // 2, 1), unit(width // 2, width, 5)),
            nn.Sequential(nn.MaxPool2d(3, 1, 1), unit(inputs, width, 1)),
        )

    layers, inputs = [unit(3, 64, 7, 2), nn.MaxPool2d(3, 2, ceil_mode=True), unit(64, 64, 1), unit(64, 192)], 192
    for stage in ((34, 52), (60, 62, 66, 70, 100), (104, 126)):
        layers.append(nn.MaxPool2d(3, 2, ceil_mode=True))
        for width in stage:
            layers.append(block(inputs, width))
            inputs = 8 * width
    return nn.Sequential(*layers, *head(inputs))


class UNet(nn.Module):
    """Transposed convolutions on the way up, and dilated ones at the bottom."""

    def __init__(self, widths: tuple[int, ...] = (16, 32, 64, 128)) -> None:
        super().__init__()
        self.down = nn.ModuleList(nn.Sequential(unit(a, b), unit(b, b)) for a, b in zip((3, *widths), widths))
        self.bottom = nn.Sequential(unit(widths[-1], 256, dilation=2), unit(256, 256, dilation=4))
        self.up = nn.ModuleList(nn.ConvTranspose2d(2 * width, width, 2, 2) for width in widths[::-1])
        self.merge = nn.ModuleList(nn.Sequential(unit(2 * width, width), unit(width, width)) for width in widths[::-1])
        self.classes = nn.Conv2d(widths[0], 5, 1)

    def forward(self, x: Tensor) -> Any:
        skips = []
        for down in self.down:
            skips.append(down(x))
            x = max_pool2d(skips[-1], 2)
        x = self.bottom(x)
        for up, merge in zip(self.up, self.merge):
            x = merge(torch.cat([up(x), skips.pop()], 1))
        return self.classes(x)


class CrossStage(nn.Module):
    def __init__(self, inputs: int, outputs: int, depth: int = 1) -> None:
        super().__init__()
        half = outputs // 2
        self.split, self.join = unit(inputs, outputs, 1, act=nn.SiLU), unit((2 + depth) * half, outputs, 1, act=nn.SiLU)
        self.blocks = nn.ModuleList(
            nn.Sequential(unit(half, half, act=nn.SiLU), unit(half, half, act=nn.SiLU)) for _ in range(depth)
        )

    def forward(self, x: Tensor) -> Any:
        parts = list(self.split(x).chunk(2, 1))
        for block in self.blocks:
            parts.append(parts[-1] + block(parts[-1]))
        return self.join(torch.cat(parts, 1))


class Yolo(nn.Module):
    """A one-stage detector: split and concatenated stages, pyramid pooling, and a neck that resizes."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = unit(3, 16, 3, 2, nn.SiLU)
        self.stages = nn.ModuleList(
            nn.Sequential(unit(width // 2, width, 3, 2, nn.SiLU), CrossStage(width, width, depth))
            for width, depth in ((32, 1), (64, 2), (128, 2), (256, 1))
        )
        pools = Branches(nn.Identity(), *(nn.MaxPool2d(size, 1, size // 2) for size in (5, 9, 13)))
        self.pyramid = nn.Sequential(unit(256, 128, 1, act=nn.SiLU), pools, unit(512, 256, 1, act=nn.SiLU))
        self.neck = nn.ModuleList([CrossStage(384, 128), CrossStage(192, 64)])
        self.heads = nn.ModuleList(
            nn.Sequential(unit(width, 80, act=nn.SiLU), nn.Conv2d(80, 85, 1)) for width in (256, 128, 64)
        )

    def forward(self, x: Tensor) -> Any:
        features = [self.stem(x)]
        for stage in self.stages:
            features.append(stage(features[-1]))
        levels = [self.pyramid(features.pop())]
        for stage, mode in zip(self.neck, ("nearest", "bilinear")):
            levels.append(stage(torch.cat([interpolate(levels[-1], scale_factor=2.0, mode=mode), features.pop()], 1)))
        return torch.cat([head(level).flatten(2) for head, level in zip(self.heads, levels)], 2).sigmoid()


def video_net(widths: tuple[int, ...] = (16, 32, 64, 128)) -> nn.Module:
    layers = []
    for inputs, outputs in zip((3, *widths), widths):
        layers += [nn.Conv3d(inputs, outputs, 3, padding=1), nn.ReLU(), nn.MaxPool3d(2)]
    return nn.Sequential(*layers, nn.AdaptiveAvgPool3d(1), nn.Flatten(), nn.Linear(widths[-1], 101))


class Recurrent(nn.Module):
    """Labels each step of a sequence."""

    def __init__(self, front: nn.Module, cells: nn.Module, back: nn.Module) -> None:
        super().__init__()
        self.front, self.cells, self.back = front, cells, back

    def forward(self, x: Tensor) -> Any:
        return self.back(self.cells(self.front(x))[0])
