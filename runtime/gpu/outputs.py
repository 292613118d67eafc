"""Outputs that stay on a CUDA device. They may outlive their model, and other libraries use them on their streams."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial

from glow.runtime.gpu.copies import Copier
from glow.runtime.gpu.dlpack import LEGACY_STREAM, DeviceTensor
from glow.runtime.gpu.driver import Driver
from glow.runtime.gpu.pool import OutOfDeviceMemory, Pool
from glow.support.arrays import Array, DType

callers_stream: ContextVar[int | None] = ContextVar("callers_stream", default=None)


@contextmanager
def on_stream(stream: int) -> Iterator[None]:
    """Runs go to this CUDA stream, so that the calling thread need not wait for them."""
    token = callers_stream.set(stream or LEGACY_STREAM)
    try:
        yield
    finally:
        callers_stream.reset(token)


class DeviceOutputs:
    def __init__(self, driver: Driver, copier: Copier) -> None:
        self.device, self._driver, self._copier = driver.dlpack_device, driver, copier
        self.pool = Pool(driver.allocate, driver.free)
        driver.on_collection(self, self.pool.trim)

    def copy_of(self, source: int, size: int, shape: tuple[int, ...], dtype: DType) -> DeviceTensor:
        try:
            pointer = self.pool.take(size)
        except OutOfDeviceMemory:
            self.pool.trim()
            pointer = self.pool.take(size, is_tight=True)
        output = DeviceTensor(pointer, shape, dtype, self)
        self._driver.on_collection(output, partial(self._give_back, pointer, output.streams))
        if size:
            self._driver.copy(pointer, source, size)
        return output

    def _give_back(self, pointer: int, streams: Collection[int]) -> None:
        """Work that still reads it comes before whatever writes there next. The host does not wait."""
        with self._copier.lock:
            for stream in streams:
                self._driver.wait_for(stream)
            self.pool.give_back(pointer)

    def share_with(self, stream: int) -> None:
        with self._driver.current():
            self._driver.hold_back(stream)

    def download(self, pointer: int, size: int) -> Array:
        with self._copier.lock, self._driver.current():
            data = self._copier.download(pointer, size)
            self._copier.wait()
        return data
