"""Runs `target="cuda"` through NVIDIA's real bindings, over a mock of libcuda that enforces the documentation.

A process loads libcuda once, so each scenario is this file run as a script.
"""

import ctypes
import gc
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from gpu_models import error_of, product_case, scheduled_product, tile

import glow
import glow.onnxruntime as ort
from glow import onnxruntime
from glow.compiler import compile_bundle
from glow.onnxruntime import devices
from glow.onnxruntime.devices import cuda_driver
from glow.runtime.gpu import copies
from glow.runtime.gpu.copies import Copier
from glow.runtime.gpu.dlpack import DeviceTensor, borrow
from glow.runtime.gpu.emulated import ENTRY_PREFIX
from glow.runtime.gpu.nvidia import NvidiaDriver
from glow.runtime.gpu.outputs import on_stream
from glow.runtime.image import Image
from glow.support.interface import TensorInfo
from oracle import assert_close, model, normal, optional_tool, reference

LAYER = model("(float[N, 24] x) => (float[N, 24] y) { h = MatMul(x, w) y = Softmax(h) }", w=normal(24, 24))
INFO = TensorInfo("y", np.dtype("f4"), (20, 24))
INPUTS = {"x": normal(20, 24)}
PROVIDERS = ["CUDAExecutionProvider", "CPUExecutionProvider"]


class Mock:
    def __init__(self):
        self.library = ctypes.CDLL("libcuda.so.1")
        self.kernels = Image(compile_bundle(LAYER, target="cuda-emulator").pieces[0].objects[1:])
        sizes = [ctypes.c_void_p, *[ctypes.c_uint32] * 4]

        def launch(name, *arguments):
            ctypes.CFUNCTYPE(ctypes.c_int32, *sizes)(self.kernels[ENTRY_PREFIX + name.decode()])(*arguments)

        self.launch = ctypes.CFUNCTYPE(None, ctypes.c_char_p, *sizes)(launch)
        ctypes.c_void_p.in_dll(self.library, "mock_launch").value = ctypes.cast(self.launch, ctypes.c_void_p).value

    def __getitem__(self, name):
        return (ctypes.c_size_t if name.endswith("bytes") else ctypes.c_int).in_dll(self.library, f"mock_{name}")


def runs_as_one_graph(mock):
    executable, expected = glow.compile(LAYER, target="cuda"), reference(LAYER, INPUTS)
    assert_close(executable.run(INPUTS), expected)
    uploaded = mock["uploaded_bytes"].value
    with ThreadPoolExecutor(1) as other_thread:
        assert_close(other_thread.submit(executable.run, INPUTS).result(), expected)
    assert mock["uploaded_bytes"].value - uploaded == INPUTS["x"].nbytes
    assert (mock["launches"].value, mock["replays"].value) == (executable.statistics["cuda"]["launches"], 1)


def starts_launches_early_on_sm_90(mock):
    mock["capability"].value = 90
    for arch, early in (("sm_80", 0), ("sm_90", 1)):
        target = f"{{arch={arch}}}"
        mock.kernels = Image(compile_bundle(LAYER, target="cuda-emulator" + target).pieces[0].objects[1:])
        executable = glow.compile(LAYER, target="cuda" + target)
        for _ in range(2):
            assert_close(executable.run(INPUTS), reference(LAYER, INPUTS))
        assert mock["early_launches"].value == early


def copies_more_than_is_pinned(mock):
    copies.CHUNK_BYTES, copies.LEAST_PINNED_BYTES, copies.MOST_PINNED_BYTES = 256, 256, 1024
    executable = glow.compile(LAYER, target="cuda")
    for rows in (50, 0, 3, 50):
        inputs = {"x": normal(rows, 24)}
        assert_close(executable.run(inputs), reference(LAYER, inputs))


def takes_outputs_from_a_pool(mock):
    executable = glow.compile(LAYER, target="cuda{outputs=device}")
    executable.run(INPUTS)
    allocations, waits = mock["allocations"].value, mock["host_waits"].value
    for _ in range(3):
        executable.run(INPUTS)
    assert (mock["allocations"].value, mock["host_waits"].value) == (allocations, waits + 3)


class Caller:
    """Another library, with a stream and a tensor of its own."""

    shape = INPUTS["x"].shape

    def __init__(self):
        self.driver, self.size = NvidiaDriver(0), INPUTS["x"].nbytes
        self.copier, self.stream, self.device = Copier(self.driver), self.driver.dlpack_stream, (2, 0)
        with self.driver.current():
            self.pointer = self.driver.allocate(self.size)
        self.driver.on_collection(self, partial(self.driver.free, self.pointer))

    def share_with(self, stream):
        self.driver.hold_back(stream)

    def tensor_of(self, array):
        self.copier.upload(self.pointer, array)
        return DeviceTensor(self.pointer, self.shape, array.dtype, self)

    def start_reading(self, output):
        return self.copier.download(borrow(INFO, output, self.stream).pointer, self.size).view("f4").reshape(self.shape)


def is_ordered_with_the_callers_stream(mock):
    """The caller overwrites its input and drops its output at once, and only waits in the end."""
    executable, caller = glow.compile(LAYER, target="cuda{outputs=device}"), Caller()
    inputs, results = [normal(20, 24, seed=seed) for seed in range(4)], []
    with caller.driver.current(), on_stream(caller.stream):
        executable.run({"x": caller.tensor_of(inputs[0])})
        waits = mock["host_waits"].value
        for x in inputs:
            results.append(caller.start_reading(*executable.run({"x": caller.tensor_of(x)})))
        executable.run({"x": caller.tensor_of(inputs[1])})
        caller.tensor_of(inputs[2])
        assert mock["host_waits"].value == waits
        caller.copier.wait()
        (last,) = executable.run({"x": caller.tensor_of(inputs[3])})
        caller.tensor_of(inputs[0])
        caller.copier.wait()
    assert_close([*results, np.asarray(last)], [reference(LAYER, {"x": x})[0] for x in (*inputs, inputs[3])])


def keeps_an_output_that_another_stream_still_reads(mock):
    executable, caller = glow.compile(LAYER, target="cuda{outputs=device}"), Caller()
    with caller.driver.current():
        first = caller.start_reading(*executable.run(INPUTS))
        executable.run({"x": normal(20, 24, seed=1)})
        caller.copier.wait()
    assert_close([first], reference(LAYER, INPUTS))


def recovers_from_a_shape_that_is_too_large(mock):
    executable, expected = glow.compile(LAYER, target="cuda"), reference(LAYER, INPUTS)
    mock["free_bytes"].value = 100_000
    for _ in range(2):
        assert_close(executable.run(INPUTS), expected)
        assert_close(executable.run(INPUTS), expected)
        with pytest.raises(glow.GlowError, match="too little memory on Mock GPU for input 'x', of 192,000 bytes"):
            executable.run({"x": normal(2000, 24)})


def holds_the_values_of_a_session(mock):
    value = onnxruntime.OrtValue.ortvalue_from_numpy(INPUTS["x"], "cuda")
    assert_close([value.numpy()], [INPUTS["x"]])
    devices.cuda_driver.cache_clear()
    devices._memory_of.cache_clear()


def keeps_tensors_on_the_device(mock):
    executable = glow.compile(LAYER, target="cuda{outputs=device}")
    (first,) = executable.run(INPUTS)
    uploaded = mock["uploaded_bytes"].value
    (second,) = executable.run({"x": first})
    assert first.__dlpack_device__() == (2, 0) and mock["uploaded_bytes"].value == uploaded
    del executable
    assert_close([np.asarray(second)], reference(LAYER, {"x": reference(LAYER, INPUTS)[0]}))


def asks_for_shared_memory(mock):
    with tempfile.TemporaryDirectory() as folder:
        path = scheduled_product(Path(folder), tile(depth=128, stages=4), 32, 512, 16)
        mock.kernels = Image(compile_bundle(path, target="cuda-emulator").objects[1:])
        inputs, expected = product_case(32, 512, 16)
        assert error_of(*glow.compile(path, target="cuda").run(inputs), expected) < 1e-5
        assert mock["most_shared_bytes"].value == 4 * 48 * 132 * 4
        mock["shared_kib"].value = 64
        with pytest.raises(glow.GlowError, match="101,376 bytes of shared memory, and a block of Mock GPU has 65,536"):
            glow.compile(path, target="cuda").run(inputs)


def explains_refusals(mock):
    for setting, value, target, message in (
        ("devices", 0, "cuda", "no NVIDIA GPU is visible; check nvidia-smi"),
        ("devices", 1, "cuda{device=3}", "no GPU of that number"),
        ("free_bytes", 0, "cuda", "GPU 0 has too little free memory to start CUDA"),
        ("refuses_code", 1, "cuda", r"CUDA_ERROR_INVALID_PTX\nptxas .* line 7; error"),
        ("capability", 75, "cuda", r"Mock GPU is too old .* 7\.5\. Use target=.cuda\{arch=sm_75\}"),
        ("capability", 61, "cuda{arch=sm_75}", 'Use target="webgpu"'),
        (
            "free_bytes",
            2000,
            "cuda",
            r"too little memory on Mock GPU: .* 2,304 bytes for its weights .* 2,000 are free",
        ),
    ):
        before, mock[setting].value = mock[setting].value, value
        with pytest.raises(glow.GlowError, match=message):
            glow.compile(LAYER, target=target).run(INPUTS)
        gc.collect()
        mock[setting].value = before


def serves_as_a_provider(mock):
    assert (ort.get_device(), ort.get_available_providers()) == ("GPU", PROVIDERS)
    session, expected = ort.InferenceSession(LAYER, providers=PROVIDERS[:1]), reference(LAYER, INPUTS)
    assert_close(session.run(None, INPUTS), expected)
    assert session.get_providers() == PROVIDERS and mock["replays"].value == 1
    x, binding = ort.OrtValue.ortvalue_from_numpy(INPUTS["x"], "cuda"), session.io_binding()
    binding.bind_input("x", "cuda", 0, np.float32, x.shape(), x.data_ptr())
    binding.bind_output("y", "cuda")
    session.run_with_iobinding(binding)
    assert binding.get_outputs()[0].device_name() == "cuda"
    assert_close(binding.copy_outputs_to_cpu(), expected)
    with pytest.warns(glow.GlowWarning, match="no GPU of that number"):
        session.set_providers([(PROVIDERS[0], {"device_id": 3})])
    assert_close(session.run(None, INPUTS), expected)
    assert session.get_providers() == PROVIDERS[1:] and mock["replays"].value == 2
    with cuda_driver(0).current():
        cuda_driver(0).close()
    cuda_driver.cache_clear()


@pytest.mark.parametrize(
    "scenario",
    [
        *(runs_as_one_graph, copies_more_than_is_pinned, keeps_tensors_on_the_device, takes_outputs_from_a_pool),
        *(is_ordered_with_the_callers_stream, keeps_an_output_that_another_stream_still_reads, asks_for_shared_memory),
        *(recovers_from_a_shape_that_is_too_large, holds_the_values_of_a_session, explains_refusals),
        starts_launches_early_on_sm_90,
    ],
)
def test_through_nvidias_bindings(scenario, tmp_path):
    headers = Path(optional_tool("nvcc")).resolve().parent.parent / "include"
    source, library = Path(__file__).with_name("mock_libcuda.c"), tmp_path / "libcuda.so.1"
    options = ["-shared", "-fPIC", "-Werror", "-Wl,-soname,libcuda.so.1", f"-I{headers}", "-I/usr/local/cuda/include"]
    subprocess.run([optional_tool("cc"), *options, source, "-o", library], check=True)
    environment = os.environ | {"LD_LIBRARY_PATH": str(tmp_path), "PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run(
        [sys.executable, __file__, scenario.__name__], env=environment, capture_output=True, text=True
    )
    # The mock prints each rule that a call broke.
    assert (done.returncode, done.stderr) == (0, "")


if __name__ == "__main__":
    driver = Mock()
    globals()[sys.argv[1]](driver)
    gc.collect()
    assert driver["live_handles"].value == 0
