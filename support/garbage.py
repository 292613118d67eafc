"""Keeps Python's cycle collector out of the compiler's way."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collection_paused() -> Iterator[None]:
    """IR is many small objects in cycles. Python's collector, run all along, takes a third of a pass's time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def collect_recent() -> None:
    """Frees the cycles made since the last collection. That is fastest while they are in the processor's cache."""
    gc.collect(0)
