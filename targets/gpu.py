"""What the compiler needs to know of a GPU."""

from dataclasses import dataclass

from glow.support.errors import PipelineError, suggestion

WARP = 32
"""The threads of an NVIDIA GPU that shuffle and use a tensor core together."""
WORD_BYTES, VECTOR_BYTES = 4, 16
"""A register, and the most that a thread loads at once."""
BANKS = 32
"""Of shared memory. Neighbouring words lie in different ones."""
BINDING_ALIGNMENT = 256
"""WebGPU binds a buffer only at multiples of this, and CUDA aligns its allocations so."""
MAX_ELEMENTS = 2**31 - 2**16
"""Kernels count in 32 bits, and the threads of a last block count a little past the end."""

_CHIPS = {
    # KiB of shared memory for a block, and the multiprocessors of a T4, an A100, an RTX 3090, an RTX 4090 and an H100.
    # Then the multiply-adds of one in a cycle, in f32 and in tf32. An H100 does twice as many by other instructions.
    "sm_75": (64, 40, 64, 0),
    "sm_80": (163, 108, 64, 512),
    "sm_86": (99, 82, 128, 128),
    "sm_89": (99, 128, 128, 128),
    "sm_90": (227, 132, 128, 512),
}
CUDA_ARCHITECTURES = tuple(_CHIPS)
"""The driver compiles the PTX of one for every later GPU."""
PORTABLE_SHARED_BYTES = 99 * 1024
"""Some later GPUs have less shared memory than sm_80 or sm_90, but none has less than this."""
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
    """How many blocks keep a typical GPU of this kind busy: one for each multiprocessor."""
    max_bindings: int = 0
    """The buffers that one kernel may take; 0 for any number."""
    binding_bytes: int = 0
    """The largest that each may be; 0 for any size."""
    shuffles: bool = False
    tensor_cores: bool = False
    tf32: bool = False
    """Whether tensor cores may multiply f32 too, rounded to 11 bits."""
    async_copies: bool = False
    """Whether a thread can copy to shared memory without waiting."""
    early_launches: bool = False
    """Whether a kernel can start while the one before it still runs, and wait for that itself."""
    f32_rate: int = 128
    tf32_rate: int = 128
    """The multiply-adds of a multiprocessor in a cycle, by its threads and by its tensor cores."""
    precision: str = "f32"
    """That of the module, which decides how tensor cores multiply f32."""

    @property
    def portable_shared_bytes(self) -> int:
        """What a block can have on every GPU that runs this code."""
        return min(self.shared_bytes, PORTABLE_SHARED_BYTES)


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
    shared_kib, multiprocessors, f32_rate, tf32_rate = _CHIPS[arch]
    return Gpu(
        arch,
        shared_kib * 1024,
        max_threads=1024,
        max_blocks=2**31 - 1,
        busy_blocks=multiprocessors,
        shuffles=True,
        tensor_cores=tensor_cores,
        tf32=tf32,
        async_copies=tensor_cores,
        early_launches=capability_of(arch) >= (9, 0),
        f32_rate=f32_rate,
        tf32_rate=tf32_rate,
    )


def capability_of(arch: str) -> tuple[int, int]:
    """The compute capability: (8, 6) for sm_86."""
    return divmod(int(arch.removeprefix("sm_")), 10)
