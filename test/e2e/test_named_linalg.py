"""Linalg as a researcher writes it, in upstream's custom syntax."""

import numpy as np
import pytest
from upstream import mlir_opt, parsed

from glow.dialects.extensions.linalg_named import OPS
from glow.support.errors import IRError
from oracle import assert_close, build, normal


def tensor(shape):
    return f"tensor<{''.join(f'{size}x' for size in shape)}f32>"


def shapes_of(op):
    """Sizes that differ between neighbouring letters, so that a wrong order of axes shows."""
    if not op.FORMULA:
        return [(2, 3)] * (op.ARITY + 1)
    *inputs, output = op.FORMULA.replace("->", ",").split(",")
    size = {letter: 2 + position % 3 for position, letter in enumerate(dict.fromkeys("".join(inputs)))}
    padded = [tuple(size[x] * 2 + size[x.lower()] * 3 if x.isupper() else size[x] for x in part) for part in inputs]
    return [*padded, tuple(size[letter] for letter in output)]


def test_named_ops_mean_what_they_mean_upstream(tmp_path):
    inputs, lines, types = {}, [], []
    for op in (op for op in OPS if op.name not in ("linalg.fill", "linalg.select")):
        shapes = shapes_of(op)
        names = [f"%arg{len(inputs) + position}" for position in range(len(shapes))]
        inputs |= {name[1:]: np.asarray(abs(normal(*shape, seed=int(name[4:])))) for name, shape in zip(names, shapes)}
        windows = sum(map(str.isupper, op.FORMULA)) // 2
        vector = f"tensor<{windows}xi64>"
        strides, dilations = (f"dense<{steps[:windows]}> : {vector}" for steps in ([2, 1, 2], [1, 3, 2]))
        steps = f"{{strides = {strides}, dilations = {dilations}}}"
        is_plain = op.name in ("linalg.conv_1d", "linalg.conv_2d", "linalg.conv_3d")
        if is_plain:
            shapes[0] = tuple(a + b - 1 for a, b in zip(*shapes[1:]))
            inputs[names[0][1:]] = normal(*shapes[0])
        *ins, out = map(tensor, shapes)
        operands = f"ins({', '.join(names[:-1])} : {', '.join(ins)}) outs({names[-1]} : {out})"
        lines.append(f"%{len(lines)} = {op.name} {steps if windows and not is_plain else ''} {operands} -> {out}")
        types.append(out)
    arguments = ", ".join(f"%{name}: {tensor(array.shape)}" for name, array in inputs.items())
    returned = f"return {', '.join(f'%{number}' for number in range(len(lines)))} : {', '.join(types)}"
    text = "\n".join([f"func.func @f({arguments}) -> ({', '.join(types)}) {{", *lines, returned, "}"])
    generalized = mlir_opt("--linalg-generalize-named-ops", text=text)
    assert generalized.count("linalg.generic") == len(lines)
    (tmp_path / "named.mlir").write_text(text)
    (tmp_path / "generic.mlir").write_text(generalized)
    assert_close(*(build(tmp_path / name, opt_level=0).run(inputs) for name in ("named.mlir", "generic.mlir")))


BY_HAND = """
module {
  func.func @f(%a: tensor<?x8xf32>, %b: tensor<8x20xi8>, %v: tensor<20xf32>) -> (tensor<?xf32>, tensor<20xf32>) {
    %c0 = arith.constant 0 : index
    %zero = arith.constant 0.0 : f32
    %n = tensor.dim %a, %c0 : tensor<?x8xf32>
    %empty = tensor.empty(%n) : tensor<?x20xf32>
    %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<?x20xf32>) -> tensor<?x20xf32>
    %product = linalg.matmul ins(%a, %b : tensor<?x8xf32>, tensor<8x20xi8>)
                             outs(%zeros : tensor<?x20xf32>) -> tensor<?x20xf32>
    %rows = linalg.broadcast ins(%v : tensor<20xf32>) outs(%empty : tensor<?x20xf32>) dimensions = [0]
    %difference = linalg.map { arith.subf } ins(%product, %rows : tensor<?x20xf32>, tensor<?x20xf32>)
                                            outs(%empty : tensor<?x20xf32>)
    %ramp = tensor.generate %n {
    ^bb0(%i: index):
      %integer = arith.index_cast %i : index to i32
      %float = arith.sitofp %integer : i32 to f32
      tensor.yield %float : f32
    } : tensor<?xf32>
    %y = linalg.matvec ins(%difference, %v : tensor<?x20xf32>, tensor<20xf32>)
                       outs(%ramp : tensor<?xf32>) -> tensor<?xf32>
    %flipped = tensor.empty(%n) : tensor<20x?xf32>
    %columns = linalg.transpose ins(%product : tensor<?x20xf32>) outs(%flipped : tensor<20x?xf32>) permutation = [1, 0]
    %z = linalg.reduce { arith.maximumf } ins(%columns : tensor<20x?xf32>) outs(%v : tensor<20xf32>) dimensions = [1]
    return %y, %z : tensor<?xf32>, tensor<20xf32>
  }
}
"""


@pytest.mark.parametrize("level", [0, 2])
def test_hand_written_module_runs(level, tmp_path):
    (tmp_path / "f.mlir").write_text(BY_HAND)
    a, b, v = normal(5, 8), (normal(8, 20) * 9).astype(np.int8), normal(20)
    expected = [(a @ b - v) @ v + np.arange(5, dtype=np.float32), np.maximum((a @ b).max(0), v)]
    assert_close(build(tmp_path / "f.mlir", opt_level=level).run({"arg0": a, "arg1": b, "arg2": v}), expected)


@pytest.mark.parametrize(
    ("op", "message"),
    [
        ("%0 = linalg.matmul ins(%a, %a : !t, !t) outs(%a : !t) -> !t", "dimension #0 to be 3, but found 2"),
        ("%0 = linalg.matmul ins(%a : !t) outs(%a : !t) -> !t", "takes 2 inputs"),
        ("linalg.add ins(%a, %a : !t, !t) outs(%a : !t)", "a result of the same type"),
        ("%0 = linalg.transpose ins(%a : !t) outs(%a : !t) permutation = [0, 0]", "distinct axes"),
        ("%0 = linalg.map outs(%a : !t) (%x: f32) { linalg.yield }", "must yield an element"),
    ],
)
def test_malformed_ops_are_refused(op, message):
    with pytest.raises(IRError, match=message):
        parsed(f"!t = tensor<2x3xf32>\nfunc.func @f(%a: !t) {{\n{op}\nreturn }}")
