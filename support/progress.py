"""A one-line progress display, shown only on a terminal and only once work has taken a while."""

import sys
import time
from types import TracebackType
from typing import Self

QUIET_SECONDS = 0.5
CLEAR_LINE = "\r\x1b[K"


class Progress:
    def __init__(self) -> None:
        self._start = time.monotonic()
        self._shown = False

    def show(self, step: str) -> None:
        elapsed = time.monotonic() - self._start
        if elapsed > QUIET_SECONDS and sys.stderr.isatty():
            print(f"{CLEAR_LINE}[{elapsed:.0f} s] {step}", end="", file=sys.stderr, flush=True)
            self._shown = True

    def clear(self) -> None:
        """Makes way for a message."""
        if self._shown:
            print(CLEAR_LINE, end="", file=sys.stderr, flush=True)
            self._shown = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        self.clear()
