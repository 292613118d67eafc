"""Makes a model's inputs of one sample."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from glow.data.images import UnreadableSample, image_input, image_taker
from glow.data.preprocessing import Preprocessing
from glow.runtime.feeds import typed_inputs
from glow.support.arrays import Array
from glow.support.dtypes import kind_of
from glow.support.errors import InputError
from glow.support.interface import TensorInfo, format_shape

Content = bytes | Mapping[str, Array]
"""An image file's bytes, or arrays by name."""
Feed = dict[str, Any]

LABEL_KEYS = ("labels", "label", "y", "targets", "target")


def label_key(keys: Collection[str], inputs: Sequence[TensorInfo]) -> str | None:
    names = {info.name for info in inputs}
    return next((key for key in LABEL_KEYS if key in keys and key not in names and len(keys) > 1), None)


def input_keys(keys: Collection[str], inputs: Sequence[TensorInfo]) -> dict[str, str]:
    """The array that goes to each input. The only array goes to the only input, whatever their names."""
    others = [key for key in keys if key != label_key(keys, inputs)]
    if len(inputs) == len(others) == 1 and inputs[0].is_plain:
        return {inputs[0].name: others[0]}
    if any(info.is_plain and info.name not in keys for info in inputs):
        found, wanted = (", ".join(map(repr, names)) or "none" for names in (keys, [info.name for info in inputs]))
        raise InputError(f"its arrays are {found}, and the model's inputs are {wanted}")
    names = {info.name for info in inputs}
    return {key: key for key in keys if key in names or key.rpartition(".")[0] in names}


def feed_of(content: Content, inputs: Sequence[TensorInfo], preprocessing: Preprocessing) -> Feed:
    if isinstance(content, bytes):
        info = image_taker(inputs)
        return {info.name: image_input(content, info, preprocessing)}
    try:
        feed = typed_inputs(inputs, {name: content[key] for name, key in input_keys(content, inputs).items()})
        return feed | {info.name: _fitted(feed[info.name], info) for info in inputs if info.is_plain}
    except InputError as error:
        raise UnreadableSample(str(error)) from None


def _fitted(array: Array, info: TensorInfo) -> Array:
    """A sample may lack the batch axis, and have a type that converts without loss or from float to float."""
    if array.dtype != info.dtype:
        with np.errstate(all="ignore"):
            converted = array.astype(info.dtype) if kind_of(array.dtype) in "biuf" else None
        if converted is None or not (kind_of(info.dtype) == "f" or np.array_equal(converted, array)):
            raise InputError(f"input '{info.name}' has type {array.dtype}, expected {info.dtype}")
        array = converted
    given = array.shape
    if array.ndim == len(info.shape) - 1:
        array = array[np.newaxis]
    if array.ndim == len(info.shape) > 0 and len(array) == 1 and isinstance(info.shape[0], int):
        array = array if info.shape[0] == 1 else np.repeat(array, info.shape[0], axis=0)
    try:
        info.check_shape(array.shape, {})
    except InputError:
        expected = format_shape(info.shape)
        raise InputError(f"input '{info.name}' has shape {format_shape(given)}, expected {expected}") from None
    return array
