"""A thread with 128 KiB of stack compiles, loads and runs a model whose tasks keep far more than that on theirs."""

import subprocess
import sys

import numpy as np

from oracle import assert_close, model, normal, reference

BLOCK = """(float[1, 32, 56, 56] x) => (float[1, 32, 56, 56] y) {
    a = Conv(x, expand)
    b = Relu(a)
    c = Conv<group = 192, pads = [1, 1, 1, 1]>(b, depthwise)
    d = Relu(c)
    e = Conv(d, project)
    y = Conv<pads = [1, 1, 1, 1]>(e, dense)
}"""
SCRIPT = """
import threading

def work():
    import numpy as np, glow
    glow.compile("model.onnx").save("bundle")
    for threads in (1, 3):
        np.save(f"y{threads}.npy", glow.load("bundle", threads).run({"x": np.load("x.npy")})[0])

threading.stack_size(128 * 1024)
thread = threading.Thread(target=work)
thread.start()
thread.join()
"""


def test_a_thread_with_a_small_stack_can_do_everything(tmp_path):
    shapes = {
        "expand": (192, 32, 1, 1),
        "depthwise": (192, 1, 3, 3),
        "project": (32, 192, 1, 1),
        "dense": (32, 32, 3, 3),
    }
    proto, x = model(BLOCK, **{name: normal(*shape) for name, shape in shapes.items()}), normal(1, 32, 56, 56)
    (tmp_path / "model.onnx").write_bytes(proto.SerializeToString())
    np.save(tmp_path / "x.npy", x)
    # The limit is also the default size of the stacks of threads that C code starts.
    limited = ["sh", "-c", 'ulimit -s 256 && exec "$@"', "sh"]
    subprocess.run([*limited, sys.executable, "-c", SCRIPT], cwd=tmp_path, check=True, timeout=300)
    for threads in (1, 3):
        assert_close([np.load(tmp_path / f"y{threads}.npy")], reference(proto, {"x": x}), 1e-4)
