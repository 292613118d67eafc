"""A sample of ONNX's node cases, with their odd types, sequences and empty tensors, through the C entry points."""

import ctypes
import math
import subprocess

import numpy as np
import pytest
from c_programs import build_program, deploy

from glow.runtime.arguments import input_arrays, output_values
from glow.runtime.storage import load_bundle
from glow.support.arrays import aligned_bytes, raw_bytes
from glow.targets.deployment import layout_of
from glow.testing.node_cases import check_case
from node_cases import all_cases, expected_failures
from oracle import optional_tool

STRIDE = 11


class GlowTensor(ctypes.Structure):
    _fields_ = (("data", ctypes.c_void_p), ("rank", ctypes.c_int64), ("sizes", ctypes.c_int64 * 16))


def garbage(size):
    memory = aligned_bytes(size)
    memory[:] = 0xFF
    return memory


class SharedLibrary:
    """Stands in for an `Executable`. The object may need nothing but the C library and its math library."""

    def __init__(self, folder):
        self.bundle = load_bundle(folder)
        compiler = optional_tool("cc", "gcc", "clang")
        options = ["-shared", "-nodefaultlibs", "-Wl,--no-undefined,-z,text", "-lc", "-lm"]
        subprocess.run([compiler, folder / "m.o", *options, "-o", folder.parent / "m.so"], check=True)
        self.code = ctypes.CDLL(folder.parent / "m.so")

    def run(self, feeds):
        interface, scratch = self.bundle.interface, garbage(self.bundle.scratch_bytes)
        call = self.static_call if layout_of(interface) else self.dynamic_call
        outputs = call(self.bundle.weights.ctypes, scratch.ctypes, input_arrays(interface, feeds))
        return output_values(interface.outputs, outputs)

    def static_call(self, weights, scratch, arrays):
        layout = layout_of(self.bundle.interface)
        memory = garbage(layout.bytes)
        for place, array in zip(layout.inputs, arrays):
            memory[place.offset :][: place.bytes] = raw_bytes(array)
        assert self.code.m(weights, memory.ctypes, scratch) == 0
        return [memory[x.offset :][: x.bytes].view(x.info.dtype).reshape(x.info.shape) for x in layout.outputs]

    def dynamic_call(self, weights, scratch, arrays):
        infos, error = self.bundle.interface.flattened.outputs, ctypes.c_char_p()
        inputs = (GlowTensor * len(arrays))(*((array.ctypes.data, array.ndim, array.shape) for array in arrays))
        outputs, results = (GlowTensor * len(infos))(), []
        assert self.code.m_run(weights, scratch, inputs, outputs, ctypes.byref(error)) == 0, error.value
        for info, output in zip(infos, outputs):
            shape = output.sizes[: output.rank]
            data = ctypes.string_at(output.data, math.prod(shape) * info.dtype.itemsize)
            results.append(np.frombuffer(data, info.dtype).reshape(shape))
            self.code.m_free(ctypes.c_void_p(output.data))
        return results


@pytest.mark.parametrize("name", sorted(all_cases().keys() - expected_failures().keys())[::STRIDE])
def test_node_case(name, tmp_path):
    bundle = deploy(all_cases()[name].model, tmp_path, "m", "--bundle-api=dynamic")
    check_case(all_cases()[name], SharedLibrary(bundle))
    build_program(bundle / "main.c", bundle)
