"""The errors that a user can cause. Anything else that is raised is a bug in Glow."""

import difflib
from collections.abc import Iterable

__all__ = ["IRError"]


class GlowError(Exception):
    """The base of every error that a user can cause."""


class ModelError(GlowError):
    """A model file is missing, damaged or invalid."""


class UnsupportedError(GlowError):
    """The input is valid, but Glow cannot compile it."""


class FallbackError(UnsupportedError):
    """A node would have gone to the CPU, and that was turned off."""


class IRError(GlowError):
    """IR does not parse or verify. A pass raises it for IR that it cannot accept.

    >>> raise IRError(located(loop, "needs a static length"))
    Traceback (most recent call last):
    glow.support.errors.IRError: in.mlir:7:3: 'scf.for' needs a static length
    """


class EmitError(IRError):
    """A pass asked for an op that cannot be made, or a pattern gave what cannot replace its op."""


class PipelineError(GlowError):
    """A pass pipeline or a compiler option is malformed."""


class PluginError(GlowError):
    """A plugin failed, as it was loaded or as one of its passes ran."""


class NumericsError(GlowError):
    """A pass changed what a module computes."""


class InputError(GlowError):
    """The arrays or shapes given for a model's inputs do not fit it."""


class BundleError(GlowError):
    """A bundle is missing, damaged or made for another machine."""


class RunError(GlowError):
    """A check failed while a compiled model ran."""


class GlowWarning(UserWarning):
    """Something that the user should know of, although the work went on."""


def nearest(word: str, known: Iterable[str], count: int = 3) -> list[str]:
    """The most similar spellings, however far they are."""
    return difflib.get_close_matches(word, sorted(known), n=count, cutoff=0)


def suggestion(word: str, known: Iterable[str]) -> str:
    """The end of a message that offers the nearest known spelling, or nothing if none is near."""
    close = difflib.get_close_matches(word, list(known), n=1)
    return f"; did you mean '{close[0]}'?" if close else ""
