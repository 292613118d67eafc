"""What the compiler needs to know of a GPU."""

from dataclasses import dataclass

from glow.support.errors import PipelineError, suggestion

WARP = 32
"""The threads of an NVIDIA GPU that shuffle and use a tensor core together."""
BINDING_ALIGNMENT = 256
"""WebGPU binds a buffer only at multiples of this, and CUDA aligns its allocations so."""
MAX_ELEMENTS = 2**31 - 2**16
"""Kernels count in 32 bits, and the threads of a last block count a little past the end."""

CUDA_ARCHITECTURES = ("sm_75", "sm_80", "sm_86", "sm_89", "sm_90")
"""The driver compiles the PTX of one for every later GPU."""
DEFAULT_ARCHITECTURE = "sm_80"
WEBGPU = "webgpu"


@dataclass(frozen=True)
class Gpu:
    arch: str
    """One of `CUDA_ARCHITECTURES`, or "webgpu"."""
    shared_bytes: int
    """For one block."""
    max_threads: int
    """In one block."""
    max_blocks: int
    """Along one axis of the grid."""
    busy_blocks: int
    """How many blocks keep a typical GPU of this kind busy."""
    max_bindings: int = 0
    """The buffers that one kernel may take; 0 for any number."""
    binding_bytes: int = 0
    """The largest that each may be; 0 for any size."""
    shuffles: bool = False
    tensor_cores: bool = False
    tf32: bool = False
    """Whether tensor cores may multiply f32 too, rounded to 11 bits."""


def gpu_named(arch: str, tf32: bool = False) -> Gpu:
    known = (*CUDA_ARCHITECTURES, WEBGPU)
    if arch not in known:
        raise PipelineError(f"unknown GPU architecture '{arch}' (known: {', '.join(known)}){suggestion(arch, known)}")
    tensor_cores = arch != WEBGPU and capability_of(arch) >= (8, 0)
    if tf32 and not tensor_cores:
        raise PipelineError(f"tf32 needs the tensor cores of sm_80 or later, which {arch} lacks")
    if arch == WEBGPU:
        # The standard's guaranteed limits, but for workgroup memory: it promises half of what desktop GPUs give.
        return Gpu(arch, 32 * 1024, 256, 65535, 64, max_bindings=8, binding_bytes=128 * 2**20)
    return Gpu(arch, 48 * 1024, 1024, 2**31 - 1, 108, shuffles=True, tensor_cores=tensor_cores, tf32=tf32)


def capability_of(arch: str) -> tuple[int, int]:
    """The compute capability: (8, 6) for sm_86."""
    return divmod(int(arch.removeprefix("sm_")), 10)
