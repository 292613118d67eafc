"""The thin layer under the CUDA launch code. NVIDIA's driver is one implementation, and the emulator is the other."""

import os
import weakref
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from typing import Any

from glow.runtime.gpu.pool import OutOfDeviceMemory
from glow.support.arrays import Array
from glow.support.errors import RunError


@dataclass(frozen=True)
class Call:
    """One launch."""

    function: Any
    grid: Sequence[int]
    threads: int
    arguments: Sequence[int]
    """Pointers, and the bits of scalars, each in 64 bits."""
    shared_bytes: int
    """Beyond what the kernel's code declares."""
    starts_early: bool
    """Whether it need not be held back until the launch before it has ended."""


class Driver(ABC):
    """One stream at a time on one device. Work is only queued until `synchronize`, and all happens in `current`."""

    name: str
    capability: tuple[int, int]
    shared_bytes: int
    """The most that a block can have."""
    dlpack_device: tuple[int, int]
    dlpack_stream: int | None
    """What a DLPack producer is told, so that it makes the stream wait for its own work."""

    @abstractmethod
    def current(self) -> AbstractContextManager[None]:
        """Makes the device this thread's for a while."""

    @abstractmethod
    def free_bytes(self) -> int: ...

    @abstractmethod
    def allocate(self, size: int) -> int:
        """A pointer, aligned to 256 bytes."""

    @abstractmethod
    def free(self, pointer: int) -> None:
        """It waits for the stream first."""

    @abstractmethod
    def pinned(self, size: int) -> Array:
        """Bytes of the host, for `upload` and `download`."""

    @abstractmethod
    def upload(self, pointer: int, array: Array) -> None: ...

    @abstractmethod
    def download(self, array: Array, pointer: int) -> None: ...

    @abstractmethod
    def copy(self, target: int, source: int, size: int) -> None: ...

    @abstractmethod
    def load(self, code: bytes, shared_bytes: Mapping[str, int]) -> list[Any]:
        """The kernels of these names, each of which may then be launched with so much shared memory."""

    @abstractmethod
    def unload(self) -> None: ...

    @abstractmethod
    def launch(self, call: Call) -> None: ...

    @abstractmethod
    def record(self, calls: Sequence[Call]) -> Any:
        """A graph for `replay`."""

    @abstractmethod
    def replay(self, graph: Any) -> None: ...

    @abstractmethod
    def synchronize(self) -> None: ...

    @abstractmethod
    def on(self, stream: int | None) -> AbstractContextManager[None]:
        """Work goes to that stream for a while, and keeps its place among this driver's. None stands for its own."""

    @abstractmethod
    def wait_for(self, stream: int) -> None:
        """Later work on this driver's stream waits for what is on the other one now."""

    @abstractmethod
    def hold_back(self, stream: int) -> None:
        """Later work on the other stream waits for what is on this driver's now."""

    def on_collection(self, holder: object, release: Callable[[], None]) -> None:
        """Calls `release`, within `current`, once nothing refers to the holder. This driver lives until then."""
        owner = os.getpid()

        def finalize() -> None:
            # A forked child has the handles, but not what they stand for. After a failed kernel, every call fails.
            if os.getpid() == owner:
                with suppress(RunError, OutOfDeviceMemory), self.current():
                    release()

        weakref.finalize(holder, finalize).atexit = False
