"""What upstream's verifier refuses, because it would give a wrong result or a crash, Glow refuses at its line."""

import subprocess

import pytest
from upstream import parsed

from glow.support.errors import IRError
from oracle import optional_tool

HEADER = (
    "func.func @f(%t: tensor<4x8xf32>, %d: tensor<?xf32>, %m: memref<4x8xf32>, %s: memref<4x4xf32, strided<[8, 1]>>, "
    "%x: f32, %n: i32, %i: index, %c: i1) {\n"
)
CASES = {
    "%0 = tensor.empty() : tensor<?xf32>": "operands for dynamic sizes",
    "%0 = bufferization.alloc_tensor(%i) : tensor<4xf32>": "operands for dynamic sizes",
    "%0 = tensor.extract %t[%i] : tensor<4x8xf32>": "an index for each dimension",
    "%0 = tensor.from_elements %x : tensor<2xf32>": "an operand for each element",
    "%0 = tensor.cast %d : tensor<?xf32> to tensor<4xi32>": "cannot cast",
    "%0 = tensor.extract_slice %d[-1] [2] [1] : tensor<?xf32> to tensor<2xf32>": "out of bounds",
    "%0 = tensor.extract_slice %t[4, 0] [%i, 1] [1, 1] : tensor<4x8xf32> to tensor<?xf32>": "out of bounds",
    "%0 = tensor.extract_slice %t[0, 0] [1, 2] [1, 1] : tensor<4x8xf32> to tensor<2x1xf32>": "sizes do not match",
    "%0 = tensor.extract_slice %d[0] [2] [1] : tensor<?xf32> to tensor<2xf64>": "element types",
    "%0 = tensor.expand_shape %d [[0, 1]] output_shape [%i] : tensor<?xf32> into tensor<?x2xf32>": "output_shape",
    "%0 = tensor.pad %d low[1] high[1] { ^b(%j: index): tensor.yield %n : i32 } : tensor<?xf32> to tensor<?xf32>": (
        "yield one element"
    ),
    "%0 = memref.subview %m[1, 0] [2, 8] [1, 1] : memref<4x8xf32> to memref<2x8xf32>": "the offset 8",
    "%0 = memref.subview %m[0, 0] [2, 4] [1, 1] : memref<4x8xf32> to memref<2x4xf32>": r"strides \[8, 1\]",
    "%0 = memref.collapse_shape %s [[0, 1]] : memref<4x4xf32, strided<[8, 1]>> into memref<16xf32>": "not contiguous",
    "%0 = memref.expand_shape %s [[0], [1, 2]] output_shape [4, 2, 2] : memref<4x4xf32, strided<[8, 1]>> into "
    "memref<4x2x2xf32>": r"strides \[8, 2, 1\]",
    "%0 = memref.cast %s : memref<4x4xf32, strided<[8, 1]>> to memref<4x4xf32>": "cannot cast",
    "%0 = memref.reinterpret_cast %m to offset: [0], sizes: [4], strides: [2] : memref<4x8xf32> to memref<4xf32>": (
        r"strides \[2\]"
    ),
    "%0 = memref.transpose %m (i, j) -> (j, i) : memref<4x8xf32> to memref<8x4xf32>": "transposed",
    "%0 = memref.atomic_rmw addi %x, %m[%i, %i] : (f32, memref<4x8xf32>) -> f32": "cannot apply addi",
    "%0 = memref.alloc() : memref<4x8xf32, strided<[1]>>": "the layout has 1 dimensions",
    "%0 = bufferization.to_tensor %m : memref<4x8xf32> to tensor<8x4xf32>": "does not fit",
    "%0 = arith.extf %x : f32 to f16": "cannot cast",
    "%0 = affine.apply affine_map<(a, b) -> (a * b)>(%i, %i)": "not affine",
    "%0 = scf.if %c -> f32 { scf.yield %x : f32 }": "needs an else",
    "%0 = scf.if %c -> f32 { scf.yield %x : f32 } else { scf.yield %n : i32 }": r"it yields \(i32\)",
    "%0 = scf.execute_region -> f32 { scf.yield }": r"it yields \(\)",
    "%0 = scf.while : () -> f32 { scf.condition(%c) %n : i32 } do { ^b(%y: f32): scf.yield }": "passes on",
    "%0 = arith.constant 0 : index scf.parallel (%j) = (%0) to (%i) step (%0) {}": "must be positive",
    "cf.br ^next(%n : i32) ^next(%y: f32):": r"it passes \(i32\)",
    "%0 = linalg.softmax dimension(1) ins(%d : tensor<?xf32>) outs(%d : tensor<?xf32>) -> tensor<?xf32>": "the rank",
}


@pytest.mark.parametrize(("op", "message"), CASES.items(), ids=range(len(CASES)))
def test_it_is_refused_at_its_line(op, message):
    with pytest.raises(IRError, match=rf"^<string>:2:\d+: .*{message}"):
        parsed(f"{HEADER}{op}\nreturn }}")


def test_upstream_refuses_each_too():
    text = "\n// -----\n".join(f"{HEADER}{op}\nreturn }}" for op in ["", *CASES])
    command = [optional_tool("mlir-opt-22", "mlir-opt"), "--split-input-file"]
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    assert done.stdout.count("func.func") == 1
    assert done.stderr.count("error:") >= len(CASES)


def test_an_empty_axis_must_belong_to_an_empty_loop():
    """Upstream lets this through, and then writes out of bounds."""
    op = "%1 = linalg.exp ins(%t : tensor<4x8xf32>) outs(%0 : tensor<4x0xf32>) -> tensor<4x0xf32>"
    with pytest.raises(IRError, match="the extents 8 and 0"):
        parsed(f"{HEADER}%0 = tensor.empty() : tensor<4x0xf32>\n{op}\nreturn }}")
