"""Real models in C programs on this machine, and an executable's memory over many calls."""

import subprocess
import sys

import numpy as np
import pytest
from c_programs import manifest_of, output_of, run_compiler

import glow
from oracle import build, model, normal
from zoo import TOLERANCE, Model, relative_error

CALLS = 100_000
MOST_GROWTH_BYTES = 2**18
"""Under 3 bytes a call."""


def test_mobilenet_runs_through_pytorch_glows_interface_with_garbage_in_its_memory(tmp_path):
    mobilenet, bundle = Model("mobilenet_v2"), tmp_path / "bundle"
    ((name, image),) = mobilenet.inputs().items()
    options = ["-backend=CPU", f"-model={mobilenet.path}", f"-emit-bundle={bundle}", "-network-name=mb2"]
    assert run_compiler(*options, f"-model-input={name},float,[1,3,224,224]") == 0
    (expected,), output = mobilenet.session().run(None, {name: image}), manifest_of(bundle)["outputs"][0]["name"]
    image.tofile(tmp_path / "image.bin")
    program = f"""
    GLOW_MEM_ALIGN(MB2_MEM_ALIGN) uint8_t constantWeight[MB2_CONSTANT_MEM_SIZE];
    GLOW_MEM_ALIGN(MB2_MEM_ALIGN) uint8_t mutableWeight[MB2_MUTABLE_MEM_SIZE];
    GLOW_MEM_ALIGN(MB2_MEM_ALIGN) uint8_t activations[MB2_ACTIVATIONS_MEM_SIZE];
    int main(void) {{
      fill(constantWeight, "bundle/mb2.weights.bin", sizeof constantWeight);
      for (int run = 0; run < 2; run++) {{
        for (size_t i = 0; i < sizeof activations; i++) activations[i] = run ? rand() : 0xff;
        memset(mutableWeight, 0xff, sizeof mutableWeight);
        fill(GLOW_GET_ADDR(mutableWeight, MB2_{name}), "image.bin", {image.nbytes});
        assert(mb2(constantWeight, mutableWeight, activations) == GLOW_SUCCESS);
        fwrite(GLOW_GET_ADDR(mutableWeight, MB2_{output}), 1, {expected.nbytes}, stdout);
      }}
    }}"""
    printed = output_of(program, bundle, flags=["-nodefaultlibs", "-Wl,--no-as-needed", "-lc"])
    results = [*np.frombuffer(printed, np.float32).reshape(2, *expected.shape), *glow.load(bundle).run({name: image})]
    assert relative_error(results, [expected] * 3) <= TOLERANCE


def test_minilm_runs_from_c_at_any_length_on_threads(tmp_path):
    minilm, bundle = Model("minilm"), tmp_path / "bundle"
    assert run_compiler("--input", minilm.path, "--output", bundle, "--threads=2", "--no-weights-text") == 0
    inputs, lengths = minilm.inputs(), (1, 17, 128)
    for name, array in inputs.items():
        array.tofile(tmp_path / name)
    reads = "".join(f'in[MODEL_{name}].data = read_file("{name}", {x.nbytes});' for name, x in inputs.items())
    program = f"""
    int main(void) {{
      uint8_t *weights = read_file("bundle/model.weights.bin", MODEL_CONSTANT_MEM_SIZE);
      GlowTensor in[MODEL_INPUT_COUNT], out[MODEL_OUTPUT_COUNT];
      int lengths[] = {{{", ".join(map(str, lengths))}}};
      {reads}
      for (int n = 0; n < {len(lengths)}; n++) {{
        for (int i = 0; i < MODEL_INPUT_COUNT; i++) in[i] = (GlowTensor){{in[i].data, 2, {{1, lengths[n]}}}};
        assert(model_run(weights, garbage(MODEL_ACTIVATIONS_MEM_SIZE), in, out, NULL) == GLOW_SUCCESS);
        fwrite(out[0].data, 4, out[0].sizes[1] * out[0].sizes[2], stdout);
        for (int i = 0; i < MODEL_OUTPUT_COUNT; i++) model_free(out[i].data);
      }}
    }}"""
    session = minilm.session()
    expected = np.hstack([session.run(None, {k: x[:, :n] for k, x in inputs.items()})[0] for n in lengths])
    found = np.frombuffer(output_of(program, bundle), np.float32).reshape(expected.shape)
    assert relative_error([found], [expected]) <= TOLERANCE


@pytest.mark.parametrize(("rows", "used"), [(16, "16"), ("N", "1 + call % 50")])
def test_memory_stays_flat_over_many_calls(tmp_path, rows, used):
    """A fifth of the calls fail, and the dynamic model sees 50 sizes."""
    text = f"""(float[{rows}, 64] x, int64[2] i) => (float[{rows}, 2] y) {{
        h = MatMul(x, w)
        s = Softmax(h)
        y = Gather <axis = 1> (s, i)
    }}"""
    build(model(text, w=normal(64, 64))).save(tmp_path)
    script = f"""if True:
        import contextlib, mmap, numpy as np, glow
        loaded, x = glow.load({str(tmp_path)!r}, threads=2), np.ones((50, 64), np.float32)
        def resident_after(calls):
            for call in range(calls):
                with contextlib.suppress(glow.GlowError) if call % 5 == 4 else contextlib.nullcontext():
                    loaded.run({{"x": x[:{used}], "i": np.array([0, call % 5 * 20])}})
            return int(open("/proc/self/statm").read().split()[1]) * mmap.PAGESIZE
        before = resident_after(2000)
        print(resident_after({CALLS}) - before)
    """
    growth = int(subprocess.check_output([sys.executable, "-c", script]))
    print(f"resident memory grew by {growth} bytes")
    assert growth <= MOST_GROWTH_BYTES
