"""A C program calls a bundle through the declarations in docs/formats.md."""

import json
import re
import subprocess

import numpy as np

from oracle import ROOT, assert_close, build, model, normal, optional_tool

HOST = """
static void *zeroed(int64_t bytes) { return memset(aligned_alloc(64, bytes / 64 * 64 + 64), 0, bytes); }

static void *read_file(const char *path, int64_t bytes) {
    void *data = zeroed(bytes);
    fread(data, 1, bytes, fopen(path, "rb"));
    return data;
}

int main(void) {
    Context context = {.parallel_for = glow_parallel_for, .pool = zeroed(glow_pool_bytes(2))};
    glow_pool_start(context.pool, 2);
    Descriptor input = {read_file("x.bin", 50 * 64 * 4)}, output = {zeroed(50 * 64 * 4)};
    int status = glow_run(&context, read_file("weights.bin", WEIGHTS), 0, zeroed(SCRATCH), &input, &output);
    glow_pool_stop(context.pool);
    fwrite(output.data, 4, 50 * 64, stdout);
    return status;
}
"""


def test_a_static_model_runs_without_python_or_an_allocator(tmp_path):
    compiler = optional_tool("cc", "gcc", "clang")
    x, w = normal(50, 64), normal(64, 64)
    build(model("(float[50, 64] x) => (float[] y) { h = MatMul(x, w)  y = MatMul(h, w) }", w=w)).save(tmp_path)
    manifest = json.loads((tmp_path / "manifest.json").read_text())
    declarations = re.findall(r"```c\n(.*?)```", (ROOT / "docs" / "formats.md").read_text(), re.DOTALL)
    includes = [f"#include <{name}.h>" for name in ("stdint", "stdio", "stdlib", "string")]
    (tmp_path / "host.c").write_text("\n".join([*includes, *declarations, HOST]))
    (tmp_path / "x.bin").write_bytes(x.tobytes())
    sizes = [f"-DWEIGHTS={manifest['weights_bytes']}", f"-DSCRATCH={manifest['scratch_bytes']}"]
    objects = [entry["file"] for entry in manifest["objects"]]
    subprocess.run([compiler, "host.c", *objects, *sizes, "-pthread", "-lm", "-o", "host"], cwd=tmp_path, check=True)
    output = subprocess.run(["./host"], cwd=tmp_path, capture_output=True, check=True).stdout
    assert_close([np.frombuffer(output, np.float32).reshape(50, 64)], [x @ w @ w])
