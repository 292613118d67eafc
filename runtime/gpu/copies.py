"""Copies between the host and a CUDA device. They go through pinned memory, from which alone a copy need not wait."""

import threading

import numpy as np

from glow.runtime.gpu.driver import Driver
from glow.support.arrays import Array

CHUNK_BYTES = 2**22
"""The device copies one chunk while the host fills the next."""
LEAST_PINNED_BYTES, MOST_PINNED_BYTES = 2**16, 2**25
"""The system cannot page such memory out, so a longer copy waits now and then."""


class Copier:
    def __init__(self, driver: Driver) -> None:
        self._driver, self.lock = driver, threading.RLock()
        """A run holds it too, since the driver may be on another stream meanwhile."""
        self._pinned, self._used = np.empty(0, np.uint8), 0
        self._arriving: list[tuple[Array, Array]] = []
        """Each part of an array, with the pinned bytes that are on their way to it."""

    def upload(self, pointer: int, array: Array) -> None:
        """The array is not needed afterwards."""
        data = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
        with self.lock:
            for start in range(0, data.size, CHUNK_BYTES):
                room = self._room(min(CHUNK_BYTES, data.size - start))
                room[:] = data[start : start + CHUNK_BYTES]
                self._driver.upload(pointer + start, room)

    def download(self, pointer: int, size: int) -> Array:
        """The bytes are there after `wait`."""
        data = np.empty(size, np.uint8)
        with self.lock:
            for start in range(0, size, CHUNK_BYTES):
                room = self._room(min(CHUNK_BYTES, size - start))
                self._driver.download(room, pointer + start)
                self._arriving.append((data[start : start + CHUNK_BYTES], room))
        return data

    def wait(self) -> None:
        """For all that is on the stream."""
        with self.lock:
            self._driver.synchronize()
            for part, room in self._arriving:
                part[:] = room
            self._arriving, self._used = [], 0

    def _room(self, size: int) -> Array:
        if (needed := self._used + size) > self._pinned.size:
            self.wait()
            wanted = min(max(1 << (needed - 1).bit_length(), LEAST_PINNED_BYTES), MOST_PINNED_BYTES)
            if wanted > self._pinned.size:
                self._pinned = self._driver.pinned(wanted)
        self._used += size
        return self._pinned[self._used - size : self._used]
