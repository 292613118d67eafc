"""Makes a kernel's NVVM IR run on the CPU. Each thread is a coroutine, and the .ll files define NVIDIA's intrinsics."""

from collections.abc import Iterator, Sequence
from itertools import product
from pathlib import Path

from glow.analysis.kernels import module_of
from glow.backends.gpu.nvvm import (
    BODY_ATTRIBUTES,
    GLOBAL_POINTER,
    SHARED_MEMORY,
    SHARED_POINTER,
    body_call,
    body_ir,
    parameter_types,
)
from glow.dialects.extensions.gpu import FuncOp
from glow.dialects.extensions.nvgpu import COPY_BYTES, LOAD_MATRICES, MMA
from glow.dialects.gpu_schedule import gpu_of
from glow.lowering.to_gpu.requirements import shared_bytes
from glow.runtime.gpu.emulated import ENTRY_PREFIX
from glow.targets.gpu import VECTOR_BYTES

_MACHINE = ("emulator.ll", "emulated_tensor_cores.ll", "emulated_copies.ll")
_WAITS = ("gpu.barrier", "gpu.shuffle", MMA, LOAD_MATRICES)
_BEGIN = """\
  %id = call token @llvm.coro.id.retcon(
      i32 8, i32 8, ptr %frame, ptr @emulator.resume, ptr @emulator.frame, ptr @emulator.release)
  %handle = call ptr @llvm.coro.begin(token %id, ptr null)"""
_END = """\
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  unreachable"""


def emulated_ir(kernels: Sequence[FuncOp], notes_accesses: bool = False) -> str:
    sizes = [shared_bytes(gpu_of(module_of(kernel)), kernel) for kernel in kernels]
    room = f"[{max(sizes, default=0)} x i8]"
    shared = f"{SHARED_MEMORY} = internal addrspace(3) global {room} zeroinitializer, align {VECTOR_BYTES}"
    machine = (Path(__file__).with_name(name).read_text() for name in _MACHINE)
    bodies = (body_ir(kernel, notes_accesses).replace("@llvm.nvvm.", "@emulator.") for kernel in kernels)
    return "\n".join([shared, *machine, *_copies(), *bodies, *map(_entry_ir, kernels, sizes), BODY_ATTRIBUTES])


def _copies() -> Iterator[str]:
    """The forms of cp.async. They differ in their size, in a hint for the cache and in whether they read it all."""
    places = f"{SHARED_POINTER} %target, {GLOBAL_POINTER} %source"
    for size, cache in product(COPY_BYTES, ("ca", "cg")):
        name = f"@emulator.cp.async.{cache}.shared.global.{size}"
        for head, read in ((f"{name}({places})", size), (f"{name}.s({places}, i32 %read)", "%read")):
            call = f"call void @emulator.start_copy({places}, i32 {size}, i32 {read})"
            yield f"define internal void {head} alwaysinline {{\n  {call}\n  ret void\n}}"


def _entry_ir(kernel: FuncOp, shared_bytes: int) -> str:
    """The function that starts one thread, and the one that the driver calls."""
    name, loads = kernel.sym_name.data, []
    for number, type in enumerate(parameter_types(kernel)):
        loads.append(f"  %at{number} = getelementptr ptr, ptr %arguments, i32 {number}")
        loads.append(f"  %a{number} = load {type}, ptr %at{number}")
    waits, grid = any(op.name in _WAITS for op in kernel.walk()), "ptr %arguments, i32 %x, i32 %y, i32 %z, i32 %threads"
    lines = [
        f"define internal ptr @{name}.thread(ptr %frame, ptr %arguments){' presplitcoroutine' * waits} {{",
        _BEGIN * waits,
        *loads,
        body_call(kernel),
        _END if waits else "  ret ptr null",
        "}",
        f"define i32 @{ENTRY_PREFIX}{name}({grid}) {{",
        f"  %status = call i32 @emulator.launch(ptr @{name}.thread, i32 {shared_bytes}, {grid})",
        "  ret i32 %status",
        "}\n",
    ]
    return "\n".join(lines)
