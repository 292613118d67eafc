"""Reports the failures of code from outside Glow as that code's own."""

import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FunctionType

from glow.support.errors import EmitError, GlowError, PluginError

FRAMEWORKS = ("glow", "xdsl", "importlib", "contextlib")


def is_from_plugin(kind: type | Callable[..., object]) -> bool:
    return kind.__module__.partition(".")[0] not in FRAMEWORKS


def is_crash(error: BaseException) -> bool:
    """Whether it comes of a mistake in code, so that the author of that needs the traceback."""
    return isinstance(error, EmitError) or not isinstance(error, GlowError | MemoryError)


def plugin_failure(what: str, error: BaseException) -> PluginError:
    """An error that shows the traceback of the user's own code, without the frames of Glow and xDSL around it."""
    frames = [
        (frame, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
        if frame.f_globals.get("__name__", "").partition(".")[0] not in FRAMEWORKS
    ]
    stack = ["Traceback (most recent call last):\n", *traceback.StackSummary.extract(frames).format()] if frames else []
    # xDSL's rewriter attaches the whole module as a note.
    vars(error).pop("__notes__", None)
    return PluginError("".join([f"{what}\n", *stack, *traceback.format_exception_only(error)]).rstrip())


@contextmanager
def blamed_on(owner: object, what: str) -> Iterator[None]:
    """If `owner` is a plugin's, a crash inside becomes a `PluginError` that starts with `what`."""
    try:
        yield
    except (Exception, SystemExit) as error:
        if is_crash(error) and is_from_plugin(owner if isinstance(owner, type | FunctionType) else type(owner)):
            raise plugin_failure(what, error) from error
        raise
