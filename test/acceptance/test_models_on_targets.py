"""Real models on the other targets, called through pytorch/glow's interface with garbage in their scratch memory."""

import pytest
from cross_targets import TARGETS, execute
from machine_code import inner_loops, lowered
from random_networks import random_network

from glow.quantization.quantizer import quantize
from litert import OPTIMIZED, LiteRT, distance, random_array
from oracle import assert_close, build, reference, shared
from zoo import TOLERANCE, Model, relative_error

MOBILENET = Model("mobilenet_v2")


@pytest.mark.parametrize("target", ["host", "aarch64", "riscv", "wasi", "javascript"])
def test_mobilenet(target, tmp_path):
    program, inputs = TARGETS[target].compile(MOBILENET.path, tmp_path, MOBILENET.shapes()), MOBILENET.inputs()
    error = relative_error(program.run(inputs), MOBILENET.session(1).run(None, inputs))
    print(f"{target}: error {error:.1e}")
    assert error < TOLERANCE


def test_int8_mobilenet_on_aarch64_uses_sdot_and_agrees_with_the_host(tmp_path):
    inputs = MOBILENET.inputs()
    proto = quantize(MOBILENET.path, [inputs], shapes=MOBILENET.shapes())
    loops = inner_loops(lowered(proto, MOBILENET.shapes(), "cortex-a76"))
    assert sum(loop.count("sdot") > 0 for loop in loops) >= 15
    assert [loop.function for loop in loops if loop.spills] == []
    program = TARGETS["aarch64"].compile(proto, tmp_path, MOBILENET.shapes())
    assert_close(program.run(inputs), build(proto, shapes=MOBILENET.shapes()).run(inputs))


@pytest.mark.parametrize(
    ("name", "oracle", "shapes", "limit"),
    [
        ("tiny/kws_ref_model", "tiny/kws_ref_model", {"input_1": (1, 49, 10, 1)}, 24 * 1024),
        # LiteRT refuses the original, for a wrong quantized_dimension.
        ("micro/person_detect", "micro/person_detect_fixed", None, 64 * 1024),
    ],
)
def test_tflite_micro_models_fit_a_cortex_m4(name, oracle, shapes, limit, tmp_path):
    program = TARGETS["cortex-m4"].compile(shared(f"tflite/{name}.tflite"), tmp_path, shapes)
    print(f"{name}: {program.bundle.scratch_bytes} bytes of activations")
    assert program.bundle.scratch_bytes <= limit
    assert b"malloc" not in execute(["arm-none-eabi-nm", "program"], tmp_path)
    (info,), data = program.bundle.interface.inputs, shared(f"tflite/{oracle}.tflite").read_bytes()
    for seed in range(3):
        x = random_array(info.shape, info.dtype, seed)
        expected = LiteRT(data).run([x])
        allowed = max(2, distance(LiteRT(data, OPTIMIZED).run([x]), expected))
        assert distance(program.run({info.name: x}), expected) <= allowed


@pytest.mark.parametrize("target", [name for name in TARGETS if name != "host"])
@pytest.mark.parametrize("round", range(4))
def test_random_network(target, round, tmp_path):
    """Each target gets networks of its own. One of static shapes uses no heap."""
    proto, feeds = random_network(100 * round + list(TARGETS).index(target))
    program = TARGETS[target].compile(proto, tmp_path)
    assert (b"malloc" in program.bundle.objects[0]) != all(x.is_static for x in program.bundle.interface.inputs)
    for inputs in feeds:
        assert_close(program.run(inputs), reference(proto, inputs), 1e-4)
