"""The error of the quantizer."""

from glow.support.errors import GlowError


class QuantizationError(GlowError):
    """A profile, a dataset or an option does not suit the model that is to be quantized."""
