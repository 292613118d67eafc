"""Turns a module of the llvm stage into a bundle."""

from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from xdsl.dialects.builtin import ModuleOp

from glow.backends.cpu.codegen import compile_modules
from glow.backends.cpu.llvm_ir import split_llvm_ir
from glow.dialects.attributes import get
from glow.dialects.model_info import read_model_info
from glow.dialects.module import MEMORY_ATTRIBUTE, entry_function, machine_of, read_interface
from glow.dialects.weights import array_of
from glow.support.arrays import Array, aligned_bytes
from glow.support.errors import IRError
from glow.targets.abi import ENTRY_SYMBOL
from glow.targets.bundle import Bundle
from glow.targets.machine import Machine, machine_named, usable_cores

SUPPORT_CODE = ("thread_pool.ll", "recycler.ll")


class CpuBackend:
    def pipeline(self, cpu: str | None, opt_level: int) -> str:
        return f"glow-to-llvm{{opt-level={opt_level}{f' cpu={machine_named(cpu).cpu}' if cpu else ''}}}"

    def emit(self, module: ModuleOp) -> Bundle:
        interface, memory = read_interface(module), get(module, MEMORY_ATTRIBUTE)
        if interface is None or memory is None or not any(get(op, "sym_name") == ENTRY_SYMBOL for op in module.ops):
            entry_function(module)
            raise IRError(f"the module lacks @{ENTRY_SYMBOL} or the attributes that convert-to-llvm writes")
        machine = machine_of(module)
        # Printing holds the interpreter's lock, but copying weights and waiting for a worker do not.
        with ThreadPoolExecutor(2) as beside:
            support, weights = beside.submit(_support_objects, machine), beside.submit(_weights, memory)
            parts, support_objects = split_llvm_ir(module, usable_cores()), support.result()
            objects = (*compile_modules(parts, machine), *support_objects)
        return Bundle(
            backend="cpu",
            machine=machine,
            interface=interface,
            objects=objects,
            weights=weights.result(),
            state_bytes=memory["state"],
            scratch_bytes=memory["scratch"],
            model=read_model_info(module),
        )


@cache
def _support_objects(machine: Machine) -> list[bytes]:
    return [compile_modules([Path(__file__).with_name(name).read_text()], machine)[0] for name in SUPPORT_CODE]


def _weights(memory: Any) -> Array:
    try:
        image = aligned_bytes(memory["constants"] + memory["state"])
        for entry in memory["contents"]:
            array = array_of(entry["value"])
            start = entry["offset"] + (memory["constants"] if entry["memory"] == "state" else 0)
            np.copyto(image[start : start + array.nbytes].view(array.dtype).reshape(array.shape), array)
        int(memory["scratch"])
    except (AttributeError, KeyError, TypeError, ValueError):
        raise IRError(f"the module's {MEMORY_ATTRIBUTE} is malformed") from None
    return image
