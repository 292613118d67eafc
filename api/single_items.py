"""Converters leave a TFLite model's batch size open, yet it nearly always runs on one item, in a few microseconds.

Code for that size alone is up to twice as fast, so such a model is compiled a second time.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

from glow.frontends.tflite.recognition import is_tflite_source
from glow.support.errors import GlowError
from glow.targets.backend import CPU
from glow.targets.bundle import Bundle


def for_single_items(
    model: object, bundle: Bundle, build: Callable[[Mapping[str, Sequence[int]]], Bundle]
) -> Bundle | None:
    """The model for a batch of one, if nothing else is symbolic. Two copies could not share any state."""
    inputs = bundle.interface.inputs
    if all(info.is_static for info in inputs) or bundle.backend != CPU or bundle.state_bytes:
        return None
    if all(isinstance(size, int) for info in inputs for size in info.shape[1:]) and is_tflite_source(model):
        # A model that cannot take one item fails when it is given one.
        with suppress(GlowError):
            return build({x.name: [size if isinstance(size, int) else 1 for size in x.shape] for x in inputs})
    return None
