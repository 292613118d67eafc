"""Where each pass of planted_passes.py goes, and what `--check-numerics` must say of it."""

import re
from dataclasses import dataclass

from opt_runner import glow_opt, saved

import oracle

PLUGIN = f"--load-pass-plugin={oracle.ROOT / 'test/planted_passes.py'}"
HEADER = '<ir_version: 10, opset_import: ["": 21]> graph '
DENSE = "dense.onnxtxt"
CONV = "conv.onnxtxt"
TWICE = "twice.mlir"
MODELS = {
    DENSE: HEADER
    + """(float[4,16] x, float[16,16] w) => (float[4,16] y) {
      t = MatMul(x, w)  r = Relu(t)  d = Sub(r, x)  y = MatMul(d, w) }""",
    CONV: HEADER
    + """(float[1,16,26,26] x, float[16,16,3,3] w) => (float[1,16,26,26] y) { y = Conv<pads=[1,1,1,1]>(x, w) }""",
    TWICE: """func.func @main_graph(%x: tensor<4xf32>) -> tensor<4xf32> {
      %0 = "planted.twice"(%x) : (tensor<4xf32>) -> tensor<4xf32>
      return %0 : tensor<4xf32> }""",
}

ELEMENT = r"element \[[\d, ]*\] of"
CHANGED = r"changed the results: output '\w+' has a relative error .*\n.* at \[[\d, ]+\] it is"
UNWRITTEN = "introduced a read of memory that nothing wrote:"
OUTSIDE = "introduced an access outside a buffer:"
RACE = "introduced a race:"


@dataclass(frozen=True)
class Bug:
    after: str
    message: str
    model: str = DENSE
    opt_level: int = 2


BUGS = {
    "lower-twice-to-square": Bug("declare-interface", CHANGED, TWICE),
    "commute-subtraction": Bug("simplify-onnx", CHANGED),
    "drop-relu": Bug("fold-scales", CHANGED),
    "move-padding": Bug("fold-constants", CHANGED, CONV),
    "drop-tensor-fill": Bug(
        "normalize-linalg", rf"{UNWRITTEN} 'linalg.generic' .* reads element \[0, 0\] .*tensor.empty"
    ),
    "mark-reduction-parallel": Bug("fuse-elementwise", f"{RACE} 'linalg.generic' .* has the parallel loop d2"),
    "transpose-weights-map": Bug("normalize-linalg", CHANGED),
    "read-row-before-first": Bug("convert-onnx-to-linalg", f"{OUTSIDE} .* reaches element -1 along axis 0"),
    "round-trip-count-up": Bug("bufferize", rf"{OUTSIDE} 'memref.subview' .* reaches element \d+ along axis", CONV),
    "drop-border-fill": Bug("update-in-place", rf"{UNWRITTEN} 'vector.transfer_read' .* \[.*, 27\]", CONV),
    "release-early": Bug("update-in-place", f"introduced an access after a release: .* {ELEMENT} .*'memref.dealloc'"),
    "release-twice": Bug("update-in-place", "introduced a second release: 'memref.dealloc'"),
    "allocate-too-little": Bug("update-in-place", f"{OUTSIDE} .* writes element 63 of .* which has 63"),
    "reuse-input": Bug("update-in-place", r"introduced a write .* 'memref.store' .* element \[2, 3\] of input 'x'"),
    "share-scratch": Bug("update-in-place", f"{RACE} 'memref.store' .* {ELEMENT} .* iteration of 'scf.forall'", CONV),
    "sum-in-forall": Bug("convert-linalg-to-loops", rf"{RACE} .* element \[0, 0\] .* 'scf.forall'", opt_level=0),
    "sum-in-parallel": Bug("parallelize-loops", rf"{RACE} .* element \[0, 0\] .* 'scf.parallel'", opt_level=0),
    "widen-loads": Bug("lower-vector-tiles", rf"{OUTSIDE} 'vector.load' .* reaches element \d+"),
    "mask-one-lane-too-many": Bug("lower-vector-tiles", f"{OUTSIDE} 'vector.maskedstore' .* reaches element 64"),
    "gather-from-before": Bug("lower-vector-tiles", f"{OUTSIDE} 'vector.gather' .* reaches element -1"),
    "skip-a-store": Bug("expand-math", rf"{UNWRITTEN} .* reads element \[3, \d+\]"),
    "overlap-in-arena": Bug("plan-memory", f"introduced an overlap .*: {ELEMENT} .* is also {ELEMENT}", opt_level=0),
    "swap-branches-of-select": Bug("convert-to-llvm", CHANGED),
    "drop-store-of-zero": Bug("convert-to-llvm", f"{UNWRITTEN} 'llvm.load' .* reads {ELEMENT} the arena", opt_level=0),
    "compare-inclusively": Bug("convert-to-llvm", rf"{OUTSIDE} 'llvm.(load|store)' .* element \d+ of", opt_level=0),
    "start-tasks-at-zero": Bug("convert-to-llvm", f"{RACE} 'llvm.store' .* writes {ELEMENT}", CONV),
}


def assert_is_blamed(name, folder):
    bug = BUGS[name]
    words = [f"--glow-to-llvm=opt-level={bug.opt_level}", PLUGIN, f"--insert-after={bug.after}:{name}"]
    messages = glow_opt(saved(folder, MODELS[bug.model], bug.model), *words, "--check-numerics", status=1).stderr
    assert re.search(f"error: the pass {name} {bug.message}", messages), messages
    return messages
