"""From a kernel's module to LLVM IR. A worker runs this file too, and then goes on to object code."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from xdsl.dialects.builtin import ModuleOp

from glow.backends.cpu.kernels.extraction import KERNEL_NAME
from glow.backends.cpu.kernels.pickling import unpickled
from glow.backends.cpu.pipelines import kernel_passes
from glow.backends.llvm.codegen import request_for
from glow.backends.llvm.modules import to_llvm_ir
from glow.dialects.attributes import get
from glow.dialects.context import new_context
from glow.dialects.module import MEMORY_ATTRIBUTE, machine_of
from glow.lowering.to_llvm.module import kernel_symbol
from glow.passes.manager.runner import PassManager

SIZE_BYTES = 8


@dataclass(frozen=True)
class KernelCode:
    object: bytes
    scratch_bytes: int

    def packed(self) -> bytes:
        return self.scratch_bytes.to_bytes(SIZE_BYTES, "little") + self.object

    @staticmethod
    def unpacked(data: bytes) -> KernelCode:
        return KernelCode(data[SIZE_BYTES:], int.from_bytes(data[:SIZE_BYTES], "little"))


def lower_kernel(module: ModuleOp, name: str, manager: PassManager) -> tuple[dict[str, Any], int]:
    """Gives the request that LLVM is to get, and the bytes of scratch memory that the kernel needs."""
    manager.run(kernel_passes(), module)
    memory = get(module, MEMORY_ATTRIBUTE)
    assert memory["constants"] == memory["state"] == 0
    exports = {kernel_symbol(KERNEL_NAME): kernel_symbol(name)}
    return request_for([to_llvm_ir(module)], machine_of(module), exports), memory["scratch"]


def compile_in_worker(kernel: str, name: str) -> bytes:
    """`kernel` is a pickled module, in hex."""
    from glow.backends.llvm.worker import compile_object

    manager = PassManager(new_context(), verify_each=False)
    request, scratch_bytes = lower_kernel(unpickled(bytes.fromhex(kernel)), name, manager)
    return KernelCode(compile_object(**request), scratch_bytes).packed()


def prepare_worker() -> bytes:
    """Loads the passes while the model is still on its way to them."""
    kernel_passes()
    return b""
