"""Tells a TFLite model from others, without loading anything else."""

import os
from contextlib import suppress
from pathlib import Path

TFLITE_SUFFIX = ".tflite"
IDENTIFIER = b"TFL3"
IDENTIFIER_AT = slice(4, 8)


def is_tflite_source(source: object) -> bool:
    """A path by its suffix, or else by its first bytes. A pipe can be read only once, so it is not asked."""
    if isinstance(source, bytes | bytearray | memoryview):
        return bytes(source[IDENTIFIER_AT]) == IDENTIFIER
    if not isinstance(source, str | os.PathLike):
        return False
    path = Path(source)
    with suppress(OSError, ValueError):
        if path.suffix.lower() != TFLITE_SUFFIX and path.is_file():
            with path.open("rb") as file:
                return is_tflite_source(file.read(IDENTIFIER_AT.stop))
    return path.suffix.lower() == TFLITE_SUFFIX
