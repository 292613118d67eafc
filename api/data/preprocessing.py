"""How an image becomes a model's input, and how a model's metadata keeps that."""

import json
import math
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, Self

from glow.support.errors import InputError, ModelError
from glow.support.model_info import PREPROCESSING_KEY

VERSION = 1

INTERPOLATIONS = ("nearest", "bilinear", "bicubic", "lanczos")
CHANNEL_ORDERS = ("RGB", "BGR")
LAYOUTS = ("NCHW", "NHWC")
MAX_SIDE = 1 << 14
"""Pixels. A larger size is a slip of the keyboard, and would take gigabytes."""


@dataclass(frozen=True)
class Preprocessing:
    """The steps, in their order. What is None follows from the model's input."""

    resize: tuple[int, ...] | None = None
    """The shorter side, or the height and the width."""
    interpolation: str | None = None
    crop: tuple[int, ...] | None = None
    """Of the centre: a square's side, or the height and the width."""
    channel_order: str | None = None
    scale: float | None = None
    """A pixel of 0 to 255 becomes (pixel * scale - mean) / std."""
    mean: tuple[float, ...] | None = None
    """One number, or one for each channel in the model's order. So is `std`."""
    std: tuple[float, ...] | None = None
    layout: str | None = None

    def __post_init__(self) -> None:
        choices = {"interpolation": INTERPOLATIONS, "channel_order": CHANNEL_ORDERS, "layout": LAYOUTS}
        for name, value in self.settings.items():
            if name in choices:
                is_valid, expected = value in choices[name], " or ".join(choices[name])
            elif name in ("resize", "crop"):
                is_valid = len(value) in (1, 2) and all(type(side) is int and 0 < side <= MAX_SIDE for side in value)
                expected = f"one or two sizes from 1 to {MAX_SIDE}"
            else:
                numbers = [value] if name == "scale" else value
                is_valid = bool(numbers) and all(math.isfinite(x) and (x or name == "mean") for x in numbers)
                expected = "finite" if name == "mean" else "finite and not zero"
            if not is_valid:
                raise InputError(f"the {name.replace('_', ' ')} must be {expected}, not {value!r}")

    @property
    def settings(self) -> dict[str, Any]:
        """The fields that are set."""
        return {name: value for name, value in asdict(self).items() if value is not None}

    def overridden_by(self, other: Self) -> Self:
        return replace(self, **other.settings)

    def to_metadata(self) -> dict[str, str]:
        return {PREPROCESSING_KEY: json.dumps({"version": VERSION, **self.settings})} if self.settings else {}

    @classmethod
    def from_metadata(cls, metadata: Mapping[str, str]) -> Self:
        if PREPROCESSING_KEY not in metadata:
            return cls()
        try:
            stored = dict(json.loads(metadata[PREPROCESSING_KEY]))
            if (version := stored.pop("version", None)) != VERSION:
                raise ValueError(f"it has version {version}, and this Glow reads version {VERSION}")
            if unknown := stored.keys() - {field.name for field in fields(cls)}:
                raise ValueError(f"it has the unknown key '{min(unknown)}'")
            settings: dict[str, Any] = {name: tuple(x) if isinstance(x, list) else x for name, x in stored.items()}
            return cls(**settings)
        except (ValueError, TypeError, InputError) as error:
            raise ModelError(f"the model's metadata '{PREPROCESSING_KEY}' is not valid: {error}") from None


NORMALIZATIONS = {
    "imagenet": Preprocessing(scale=1 / 255, mean=(0.485, 0.456, 0.406), std=(0.229, 0.224, 0.225)),
    "0to1": Preprocessing(scale=1 / 255, mean=(0.0,), std=(1.0,)),
    "neg1to1": Preprocessing(scale=1 / 255, mean=(0.5,), std=(0.5,)),
    "0to255": Preprocessing(scale=1.0, mean=(0.0,), std=(1.0,)),
}
"""The usual ones, for RGB."""
