"""Makes a kernel's NVVM IR run on the CPU. Each thread is a coroutine, and emulator.ll defines NVIDIA's intrinsics."""

from collections.abc import Sequence
from pathlib import Path

from glow.backends.gpu.nvvm import BODY_ATTRIBUTES, SHARED_ALIGNMENT, SHARED_POINTER, body_ir, body_name
from glow.dialects.extensions.gpu import FuncOp
from glow.dialects.types import byte_size
from glow.runtime.gpu.emulated import ENTRY_PREFIX

_WAITS = ("gpu.barrier", "gpu.shuffle", "nvgpu.mma.sync")
_BEGIN = """\
  %id = call token @llvm.coro.id.retcon(i32 8, i32 8, ptr %frame, ptr @emulator.resume, ptr @emulator.frame, ptr @free)
  %handle = call ptr @llvm.coro.begin(token %id, ptr null)"""
_END = """\
  call void @llvm.coro.end(ptr %handle, i1 false, token none)
  unreachable"""


def emulated_ir(kernels: Sequence[FuncOp]) -> str:
    bodies = (body_ir(kernel).replace("@llvm.nvvm.", "@emulator.") for kernel in kernels)
    machine = Path(__file__).with_name("emulator.ll").read_text()
    return "\n".join([machine, *bodies, *map(_entry_ir, kernels), BODY_ATTRIBUTES])


def _entry_ir(kernel: FuncOp) -> str:
    """The function that starts one thread, and the one that the driver calls."""
    name, pointers, loads, size = kernel.sym_name.data, [], [], 0
    shared = f"{SHARED_POINTER} @{name}.shared"
    for number in range(len(kernel.arguments)):
        loads.append(f"  %at{number} = getelementptr ptr, ptr %arguments, i32 {number}")
        loads.append(f"  %a{number} = load ptr, ptr %at{number}")
        pointers.append(f"ptr %a{number}")
    for buffer in kernel.shared:
        pointers.append(f"{SHARED_POINTER} getelementptr (i8, {shared}, i32 {size})")
        size += byte_size(buffer.type) + -byte_size(buffer.type) % SHARED_ALIGNMENT
    waits, grid = any(op.name in _WAITS for op in kernel.walk()), "ptr %arguments, i32 %x, i32 %y, i32 %z, i32 %threads"
    lines = [
        f"@{name}.shared = internal addrspace(3) global [{size} x i8] zeroinitializer, align {SHARED_ALIGNMENT}",
        f"define internal ptr @{name}.thread(ptr %frame, ptr %arguments){' presplitcoroutine' * waits} {{",
        _BEGIN * waits,
        *loads,
        f"  call void @{body_name(kernel)}({', '.join(pointers) or 'ptr null'})",
        _END if waits else "  ret ptr null",
        "}",
        f"define i32 @{ENTRY_PREFIX}{name}({grid}) {{",
        f"  %status = call i32 @emulator.launch(ptr @{name}.thread, {shared}, i32 {size}, {grid})",
        "  ret i32 %status",
        "}\n",
    ]
    return "\n".join(lines)
