"""One executable is called from many threads, forked and pickled."""

import copy
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from allocations import Allocations
from c_programs import COUNTER

import glow
from oracle import assert_close, build, model, normal

V, W, X = normal(64, 96), normal(96, 32), normal(40, 64)
TEXT = "(float[{0}, 64] x) => (float[{0}, 32] y) {{ h = MatMul(x, v)  r = Relu(h)  y = MatMul(r, w) }}"
ROWS = {"static": 40, "dynamic": "N"}


def expected(x):
    return np.maximum(x @ V, 0) @ W


@pytest.fixture(scope="module")
def executables():
    return {kind: build(model(TEXT.format(rows), v=V, w=W)) for kind, rows in ROWS.items()}


@pytest.mark.parametrize("kind", ROWS)
def test_eight_threads_make_a_thousand_calls_each(executables, kind):
    def work(seed):
        x = normal(40 if kind == "static" else 5 * seed + 1, 64, seed=seed)
        (first,) = executables[kind].run({"x": x})
        assert_close([first], [expected(x)])
        return sum(np.array_equal(executables[kind].run({"x": x})[0], first) for _ in range(1000))

    with ThreadPoolExecutor(8) as workers:
        assert list(workers.map(work, range(8))) == [1000] * 8


def test_a_small_models_later_calls_are_checked_and_give_fresh_outputs_like_its_first():
    executable = build(model("(float[4] x, int64[2] i) => (float[2] y) { [pick] y = Gather(x, i) }"))
    x, rows = normal(8)[::2], [np.array(pair) for pair in ([0, 1], [3, 2], [1, 1])]
    results = [executable.run({"x": x, "i": i})[0] for i in rows]
    for inputs, message in [
        ({"x": x, "i": np.array([0, 9])}, "'pick'"),
        ({"x": x[:1], "i": rows[0]}, "has shape"),
        ({"x": x.astype(np.float64), "i": rows[0]}, "has type"),
        ({"x": x, "j": rows[0]}, "no input 'j'"),
    ]:
        with pytest.raises(glow.GlowError, match=message):
            executable.run(inputs)
    assert_close([*results, *executable.run({"x": x, "i": rows[1]})], [x[i] for i in (*rows, rows[1])])


def test_calls_overlap(executables, monkeypatch):
    """Each call waits, inside the model's code, for the other to get there too."""
    meeting, met = threading.Barrier(2), set()

    def meet():
        if threading.get_ident() not in met:
            meeting.wait(timeout=200)
            met.add(threading.get_ident())

    Allocations(monkeypatch, on_allocate=meet)
    executable = copy.copy(executables["dynamic"])
    with ThreadPoolExecutor(2) as workers:
        results = list(workers.map(lambda x: executable.run({"x": x})[0], [X, -X]))
    assert len(met) == 2
    assert_close(results, [expected(X), expected(-X)])


def test_a_run_releases_the_gil(tmp_path):
    """The code signals one semaphore and waits for another, which a thread of Python's signals in answer."""
    (tmp_path / "wait.mlir").write_text("""
      func.func @wait(%address: i64) -> i32 {
        %flag = llvm.inttoptr %address : i64 to !llvm.ptr
        %status = func.call @sem_post(%flag) : (!llvm.ptr) -> i32
        %c32 = arith.constant 32 : i64
        %next = arith.addi %address, %c32 : i64
        %other = llvm.inttoptr %next : i64 to !llvm.ptr
        %woken = func.call @sem_wait(%other) : (!llvm.ptr) -> i32
        return %woken : i32
      }
      func.func private @sem_post(!llvm.ptr) -> i32
      func.func private @sem_wait(!llvm.ptr) -> i32""")
    build(tmp_path / "wait.mlir").save(tmp_path / "bundle")
    script = f"""if True:
        import ctypes, threading, glow
        libc, semaphores = ctypes.CDLL(None), (ctypes.c_int64 * 8)()
        started, resume = ctypes.byref(semaphores), ctypes.byref(semaphores, 32)
        libc.sem_init(started, 0, 0), libc.sem_init(resume, 0, 0)
        threading.Thread(target=lambda: (libc.sem_wait(started), libc.sem_post(resume))).start()
        print(*glow.load({str(tmp_path / "bundle")!r}).run({{"arg0": ctypes.addressof(semaphores)}}))
    """
    assert subprocess.check_output([sys.executable, "-c", script], text=True, timeout=300) == "0\n"


@pytest.mark.parametrize("kind", ROWS)
def test_a_child_forked_amid_calls_gets_right_results_and_threads_of_its_own(executables, tmp_path, kind):
    executables[kind].save(tmp_path)
    script = f"""if True:
        import os, threading, numpy as np, glow
        model, inputs = glow.load({str(tmp_path)!r}, threads=3), {{"x": np.ones((40, 64), np.float32)}}
        (expected,), done = model.run(inputs), threading.Event()
        busy = threading.Thread(target=lambda: any(not model.run(inputs) for _ in iter(done.is_set, True)))
        busy.start()
        for _ in range(5):
            if os.fork() == 0:
                is_right = all(np.array_equal(model.run(inputs)[0], expected) for _ in range(20))
                os._exit(10 * is_right + len(os.listdir("/proc/self/task")))
            print(os.waitstatus_to_exitcode(os.wait()[1]))
        done.set()
    """
    assert subprocess.check_output([sys.executable, "-c", script], text=True, timeout=300).split() == ["13"] * 5


@pytest.mark.parametrize("protocol", [2, 5])
def test_a_pickle_holds_the_whole_model(executables, tmp_path, protocol):
    executables["static"].save(tmp_path / "bundle")
    data = pickle.dumps(glow.load(tmp_path / "bundle"), protocol)
    (tmp_path / "bundle" / "weights.bin").unlink()
    restored = pickle.loads(data)
    assert restored._bundle.weights.ctypes.data % 64 == 0
    assert_close(restored.run({"x": X}), [expected(X)])


def test_a_model_with_state_has_one_for_all_threads_until_it_is_reset(tmp_path):
    (tmp_path / "counter.mlir").write_text(COUNTER)
    counter = build(tmp_path / "counter.mlir")
    with ThreadPoolExecutor(4) as workers:
        counts = [int(count) for (count,) in workers.map(counter.run, [{}] * 400)]
    assert sorted(counts) == list(range(6, 406))
    counter.reset_state()
    assert counter.run({}) == [6]
