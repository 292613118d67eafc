"""Decodes an image of any usual kind, and makes a model's input of it."""

from __future__ import annotations

import io
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from glow.data.preprocessing import Preprocessing
from glow.support.arrays import Array
from glow.support.dtypes import finite_range, kind_of
from glow.support.errors import GlowError, InputError
from glow.support.interface import TensorInfo, format_shape

if TYPE_CHECKING:
    from PIL.Image import Image

SUFFIXES = (".jpg", ".jpeg", ".jfif", ".png", ".bmp", ".gif", ".tif", ".tiff", ".webp", ".avif", ".ppm", ".pgm")
FORMATS = ("JPEG", "PNG", "BMP", "GIF", "TIFF", "WEBP", "AVIF", "PPM")
"""Pillow knows more, and for some of them starts other programs."""
MODES = {1: "L", 3: "RGB", 4: "RGBA"}
"""Pillow's, by the number of channels."""
INT8_OFFSET = 128


class UnreadableSample(GlowError):
    """One sample is damaged or does not fit the model. The others may be fine."""


@dataclass(frozen=True)
class ImageShape:
    """An input seen as a batch of images. A size that the model leaves open is None."""

    is_channels_last: bool
    channels: int
    height: int | None
    width: int | None


def image_shape(info: TensorInfo, preprocessing: Preprocessing) -> ImageShape:
    """Raises if the input cannot take images that are prepared so."""
    sizes = [extent if isinstance(extent, int) else None for extent in info.shape]
    described = f"input '{info.name}' of shape {format_shape(info.shape)}"
    if (len(sizes) == 2 and (sizes[0] or 1) > 1) or (len(sizes) == 3 and sizes[0] is None and sizes[-1] not in MODES):
        sizes.insert(-2, 1)
    if len(sizes) not in (3, 4) or not info.is_plain:
        raise InputError(f"{described} does not take an image")
    first, middle, last = sizes[-3:]
    is_last = last in MODES and (first not in MODES or (last == 3 and first != 3))
    is_last = preprocessing.layout == "NHWC" if preprocessing.layout else is_last
    channels, height, width = (last, first, middle) if is_last else (first, middle, last)
    if (channels := channels or 3) not in MODES:
        raise InputError(f"{described} does not take an image as {'NHWC' if is_last else 'NCHW'}: {channels} channels")
    for name, numbers in (("mean", preprocessing.mean), ("std", preprocessing.std)):
        if numbers and len(numbers) not in (1, channels):
            raise InputError(f"the {name} has {len(numbers)} numbers, but {described} has {channels} channels")
    given = preprocessing.crop or (preprocessing.resize if len(preprocessing.resize or ()) == 2 else None)
    if given and ((height or given[0]), (width or given[-1])) != (given[0], given[-1]):
        raise InputError(f"the preprocessing gives images of {given[0]}x{given[-1]}, which do not fit {described}")
    return ImageShape(is_last, channels, height, width)


def image_taker(inputs: Sequence[TensorInfo]) -> TensorInfo:
    """The input that an image goes to."""
    required = [info for info in inputs if not info.is_optional]
    if len(required) != 1:
        names = ", ".join(f"'{info.name}'" for info in required) or "none"
        raise InputError(f"an image needs a model with one input, and this one has {names}")
    return required[0]


def image_input(data: bytes, info: TensorInfo, preprocessing: Preprocessing) -> Array:
    """The contents of an image file as the value of an input. A fixed batch is filled with copies."""
    shape = image_shape(info, preprocessing)
    image = _fitted(_decoded(data, MODES[shape.channels]), shape, preprocessing)
    pixels = np.asarray(image).reshape(image.height, image.width, shape.channels)
    if preprocessing.channel_order == "BGR" and shape.channels > 1:
        pixels = pixels[..., [2, 1, 0, 3][: shape.channels]]
    values = _normalized(pixels, info, preprocessing)
    values = values if shape.is_channels_last else values.transpose(2, 0, 1)
    if len(info.shape) == 4:
        return np.repeat(values[np.newaxis], info.shape[0] if isinstance(info.shape[0], int) else 1, axis=0)
    return np.ascontiguousarray(values if len(info.shape) == 3 else values[0])


def _decoded(data: bytes, mode: str) -> Image:
    from PIL import Image, ImageOps, UnidentifiedImageError

    Image.init()
    try:
        with warnings.catch_warnings(action="ignore"):
            formats = [name for name in FORMATS if name in Image.OPEN]
            image = ImageOps.exif_transpose(Image.open(io.BytesIO(data), formats=formats))
            if image.mode.startswith("I"):
                # Pillow would clip 16-bit grey to 255, which leaves a white picture.
                image = Image.fromarray(np.rint(np.asarray(image).clip(0, 0xFFFF) / 257).astype(np.uint8))
            return image.convert(mode)
    except UnidentifiedImageError:
        raise UnreadableSample("it is not an image" if data else "it is empty") from None
    except (OSError, ValueError, SyntaxError, EOFError, Image.DecompressionBombError) as error:
        raise UnreadableSample(f"the image cannot be decoded: {error}") from None


def _fitted(image: Image, shape: ImageShape, preprocessing: Preprocessing) -> Image:
    """Sizes are rounded down, as torchvision and Transformers round them."""
    from PIL.Image import MAX_IMAGE_PIXELS, Resampling

    resize, crop = preprocessing.resize, preprocessing.crop
    if resize is None and crop is None:
        resize = (shape.height or image.height, shape.width or image.width)
    if resize is not None:
        shorter = min(image.size)
        height, width = resize if len(resize) == 2 else (resize[0] * side // shorter for side in image.size[::-1])
        if height * width > (MAX_IMAGE_PIXELS or 0) > 0:
            raise UnreadableSample(f"the image would be {height}x{width} once it is resized")
        image = image.resize((width, height), Resampling[(preprocessing.interpolation or "bilinear").upper()])
    height, width = (crop[0], crop[-1]) if crop else (shape.height or image.height, shape.width or image.width)
    top, left = (image.height - height) // 2, (image.width - width) // 2
    return image.crop((left, top, left + width, top + height))


def _normalized(pixels: Array, info: TensorInfo, preprocessing: Preprocessing) -> Array:
    """By default floats run from 0 to 1, and integers are the pixels themselves, shifted to fit int8."""
    is_float = kind_of(info.dtype) == "f"
    scale = preprocessing.scale or (1 / 255 if is_float else 1)
    mean = preprocessing.mean or (INT8_OFFSET if info.dtype == np.int8 else 0,)
    values = (pixels * scale - np.array(mean)) / np.array(preprocessing.std or (1,))
    result: Array = (values if is_float else np.rint(values).clip(*finite_range(info.dtype))).astype(info.dtype)
    return result
