"""NVIDIA's driver, through its Python bindings. docs/gpu-compiler.md says how each call was checked."""

import ctypes
import os
import weakref
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from glow.runtime.gpu.dlpack import CUDA
from glow.runtime.gpu.driver import Call, Driver
from glow.runtime.gpu.pool import OutOfDeviceMemory
from glow.support.arrays import Array
from glow.support.errors import RunError

WITHOUT_A_GPU = 'To run the same kernels without a GPU, use target="cuda-emulator"'
NAME_BYTES, LOG_BYTES = 256, 8192
DEFAULT_SHARED_BYTES = 48 * 1024
"""A kernel has to be allowed any more."""
EARLY_LAUNCHES_VERSION = 12030
"""CUDA 12.3 gave graphs the edges for them."""
_ADVICE = {
    "CUDA_ERROR_NO_DEVICE": f"no NVIDIA GPU is visible; check nvidia-smi and CUDA_VISIBLE_DEVICES. {WITHOUT_A_GPU}",
    "CUDA_ERROR_INVALID_DEVICE": "there is no GPU of that number; choose one with cuda{device=N}",
    "CUDA_ERROR_STUB_LIBRARY": "libcuda is the toolkit's stub; take its folder off LD_LIBRARY_PATH",
    "CUDA_ERROR_SYSTEM_DRIVER_MISMATCH": "the driver's library and kernel module differ; restart the machine",
    "CUDA_ERROR_UNSUPPORTED_PTX_VERSION": "the NVIDIA driver is too old for this code; update it",
    "CUDA_ERROR_NOT_INITIALIZED": "CUDA does not survive a fork; start processes with the spawn method",
}


def _bindings() -> Any:
    try:
        from cuda.bindings import driver
    except ImportError:
        raise RunError("the cuda target needs NVIDIA's bindings: pip install 'glow-compiler[cuda]'") from None
    return driver


@dataclass(frozen=True, eq=False)
class _Graph:
    """It is destroyed when nothing refers to it."""

    handle: Any


class NvidiaDriver(Driver):
    def __init__(self, ordinal: int) -> None:
        self._api = _bindings()
        self._module: Any = None
        try:
            self._open(ordinal)
        except OutOfDeviceMemory:
            raise RunError(
                f"GPU {ordinal} has too little free memory to start CUDA on it; nvidia-smi shows what holds the rest"
            ) from None

    def _open(self, ordinal: int) -> None:
        api = self._api
        try:
            self._call("cuInit", 0)
        except RuntimeError:
            # The bindings raise when they cannot load libcuda, and return a status for all else.
            raise RunError(
                f"no NVIDIA driver was found; install it, and check it with nvidia-smi. {WITHOUT_A_GPU}"
            ) from None
        device, attributes = self._call("cuDeviceGet", ordinal), api.CUdevice_attribute
        self.name = self._call("cuDeviceGetName", NAME_BYTES, device).partition(b"\0")[0].decode()
        self.capability = (
            self._call("cuDeviceGetAttribute", attributes.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device),
            self._call("cuDeviceGetAttribute", attributes.CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device),
        )
        most_shared = attributes.CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN
        self.shared_bytes = self._call("cuDeviceGetAttribute", most_shared, device)
        # The primary context is the one that PyTorch and CuPy use, so their pointers are valid in it.
        self._context = self._call("cuDevicePrimaryCtxRetain", device)
        # Outputs that stay on the device hold this driver, and so the context, for longer than the model does.
        streams: list[Any] = []
        weakref.finalize(self, _close, api, device, self._context, streams, os.getpid()).atexit = False
        with self.current():
            streams.append(self._call("cuStreamCreate", api.CUstream_flags.CU_STREAM_NON_BLOCKING.value))
        self._stream = self.dlpack_stream = self._up_to_date = int(streams[0])
        """That stream is behind all of this driver's work already, so a run there can start at once."""
        self.dlpack_device = CUDA, ordinal
        self._has_early_launches = self._call("cuDriverGetVersion") >= EARLY_LAUNCHES_VERSION

    def _call(self, name: str, *arguments: object) -> Any:
        """The bindings return the status first, and then what the C function writes through pointers."""
        status, *results = getattr(self._api, name)(*arguments)
        if status.name == "CUDA_ERROR_OUT_OF_MEMORY":
            raise OutOfDeviceMemory
        if status.name != "CUDA_SUCCESS":
            advice = _ADVICE.get(status.name)
            raise RunError(f"{name} failed with {status.name}{f': {advice}' if advice else ''}")
        return results[0] if results else None

    @contextmanager
    def current(self) -> Iterator[None]:
        self._call("cuCtxPushCurrent", self._context)
        try:
            yield
        finally:
            self._api.cuCtxPopCurrent()

    def free_bytes(self) -> int:
        return int(self._call("cuMemGetInfo"))

    def allocate(self, size: int) -> int:
        # It refuses a size of 0.
        return int(self._call("cuMemAlloc", max(size, 1)))

    def free(self, pointer: int) -> None:
        self.synchronize()
        self._call("cuMemFree", pointer)

    def pinned(self, size: int) -> Array:
        pointer = int(self._call("cuMemHostAlloc", size, 0))
        memory = (ctypes.c_uint8 * size).from_address(pointer)
        self.on_collection(memory, partial(self._free_pinned, pointer))
        return np.frombuffer(memoryview(memory), np.uint8)

    def _free_pinned(self, pointer: int) -> None:
        self.synchronize()
        self._call("cuMemFreeHost", pointer)

    def upload(self, pointer: int, array: Array) -> None:
        self._call("cuMemcpyHtoDAsync", pointer, array.ctypes.data, array.nbytes, self._stream)

    def download(self, array: Array, pointer: int) -> None:
        self._call("cuMemcpyDtoHAsync", array.ctypes.data, pointer, array.nbytes, self._stream)

    def copy(self, target: int, source: int, size: int) -> None:
        self._call("cuMemcpyDtoDAsync", target, source, size, self._stream)

    def load(self, code: bytes, shared_bytes: Mapping[str, int]) -> list[Any]:
        text, log, option = np.frombuffer(code + b"\0", np.uint8), bytearray(LOG_BYTES), self._api.CUjit_option
        options = [option.CU_JIT_ERROR_LOG_BUFFER, option.CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES]
        try:
            self._module = self._call("cuModuleLoadDataEx", text.ctypes.data, len(options), options, [log, len(log)])
        except RunError as error:
            lines = log.partition(b"\0")[0].decode(errors="replace").splitlines()
            raise RunError("\n".join([str(error), *lines])) from None
        functions = [self._call("cuModuleGetFunction", self._module, name.encode()) for name in shared_bytes]
        limit = self._api.CUfunction_attribute.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
        for function, size in zip(functions, shared_bytes.values()):
            if size > DEFAULT_SHARED_BYTES:
                self._call("cuFuncSetAttribute", function, limit, size)
        return functions

    def unload(self) -> None:
        if self._module is not None:
            self.synchronize()
            self._call("cuModuleUnload", self._module)

    def launch(self, call: Call) -> None:
        parameters, sizes = _parameters(call), (*call.grid, call.threads, 1, 1, call.shared_bytes)
        self._call("cuLaunchKernel", call.function, *sizes, self._stream, ctypes.addressof(parameters), 0)

    def record(self, calls: Sequence[Call]) -> _Graph:
        """A chain of nodes. Capturing the stream instead would be upset by a finalizer that frees memory meanwhile."""
        graph, earlier = self._call("cuGraphCreate", 0), None
        try:
            for call in calls:
                node, parameters = self._api.CUDA_KERNEL_NODE_PARAMS(), _parameters(call)
                node.func, node.kernelParams = call.function, ctypes.addressof(parameters)
                node.gridDimX, node.gridDimY, node.gridDimZ = call.grid
                node.blockDimX, node.blockDimY, node.blockDimZ = call.threads, 1, 1
                node.sharedMemBytes = call.shared_bytes
                earlier = self._add_node(graph, node, earlier, call.starts_early and self._has_early_launches)
            recorded = _Graph(self._call("cuGraphInstantiate", graph, 0))
        finally:
            self._api.cuGraphDestroy(graph)
        self.on_collection(recorded, partial(self._call, "cuGraphExecDestroy", recorded.handle))
        return recorded

    def _add_node(self, graph: Any, kernel: Any, earlier: Any, starts_early: bool) -> Any:
        awaited = [] if earlier is None or starts_early else [earlier]
        node = self._call("cuGraphAddKernelNode", graph, awaited, len(awaited), kernel)
        if earlier is not None and starts_early:
            api = self._api
            edge = api.CUgraphEdgeData()
            edge.from_port = api.CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC
            edge.type = api.CUgraphDependencyType.CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC.value
            # The bindings of CUDA 12 have the form with edges under a name of its own.
            name = (
                "cuGraphAddDependencies_v2" if hasattr(api, "cuGraphAddDependencies_v2") else "cuGraphAddDependencies"
            )
            self._call(name, graph, [earlier], [node], [edge], 1)
        return node

    def replay(self, graph: _Graph) -> None:
        self._call("cuGraphLaunch", graph.handle, self._stream)

    def synchronize(self) -> None:
        self._call("cuStreamSynchronize", self._stream)

    @contextmanager
    def on(self, stream: int | None) -> Iterator[None]:
        own, stream = self._stream, stream or self._stream
        if stream != self._up_to_date:
            self._order(own, stream)
        self._stream = self.dlpack_stream = stream
        try:
            yield
        finally:
            self._stream, self.dlpack_stream, self._up_to_date = own, own, stream
            self._order(stream, own)

    def wait_for(self, stream: int) -> None:
        self._order(stream, self._stream)
        if stream != self._up_to_date:
            self._up_to_date = self._stream

    def hold_back(self, stream: int) -> None:
        self._order(self._stream, stream)

    def _order(self, earlier: int, later: int) -> None:
        """Any thread may do this at any moment, so no event is used twice."""
        if earlier == later:
            return
        event = self._call("cuEventCreate", self._api.CUevent_flags.CU_EVENT_DISABLE_TIMING.value)
        try:
            self._call("cuEventRecord", event, earlier)
            self._call("cuStreamWaitEvent", later, event, 0)
        finally:
            self._api.cuEventDestroy(event)

    def synchronize_all_streams(self) -> None:
        self._call("cuCtxSynchronize")


def _parameters(call: Call) -> ctypes.Array[ctypes.c_uint64]:
    """The address of each argument, and then the arguments. The driver copies as many bytes of each as it has."""
    count = len(call.arguments)
    words = (ctypes.c_uint64 * (2 * count))()
    first = ctypes.addressof(words) + 8 * count
    words[:] = [*range(first, first + 8 * count, 8), *call.arguments]
    return words


def _close(api: Any, device: Any, context: Any, streams: Sequence[Any], owner: int) -> None:
    if os.getpid() != owner:
        return
    for stream in streams:
        api.cuCtxPushCurrent(context)
        api.cuStreamDestroy(stream)
        api.cuCtxPopCurrent()
    api.cuDevicePrimaryCtxRelease(device)
