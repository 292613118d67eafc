"""What a newcomer gives to `Emitter` or returns from a pattern is either accepted or explained."""

import numpy as np
import pytest
from opt_runner import TENSORS, glow_opt, saved

from glow.dialects.context import new_context
from glow.dialects.emitter import Emitter
from glow.dialects.patterns import apply_patterns, pattern
from glow.dialects.rewriting import replace
from glow.dialects.text.parser import parse_module
from glow.dialects.text.printer import to_text
from glow.dialects.types import F32, I32, INDEX, tensor_type
from glow.dialects.verifier import verify
from glow.operators.inference import emit_onnx
from glow.support.errors import IRError


def run(code):
    """Gives the text of the module after the code, which has `emit` before the op `relu` of `x`."""
    module = parse_module(new_context(), TENSORS)
    relu = next(op for op in module.walk() if op.name == "onnx.Relu")
    emit = Emitter.at(relu)
    names = {"np": np, "F32": F32, "I32": I32, "INDEX": INDEX, "tensor_type": tensor_type, "emit_onnx": emit_onnx}
    names |= {"emit": emit, "relu": relu, "x": relu.operands[0], "one": emit.constant(1, F32), "replace": replace}
    names["rewrite"] = lambda function, name="onnx.Relu": apply_patterns(module, [pattern(name)(function)])
    exec(code, names | {"__name__": "mine"})
    verify(module)
    return to_text(module)


@pytest.mark.parametrize(
    ("code", "printed"),
    [
        ("emit.value('onnx.Softmax', [x], x.type, axis=1)", "{axis = 1 : si64}"),
        ("emit.value('onnx.Softmax', [x], x.type, axis=np.int64(1))", "{axis = 1 : si64}"),
        ("emit.value('onnx.Transpose', [x], x.type, perm=(0, 1))", "{perm = [0 : i64, 1 : i64]}"),
        ("emit.pure('onnx.Transpose', [x], perm=[0, 1])", "{perm = [0 : i64, 1 : i64]}"),
        ("emit.value('onnx.Elu', [x], x.type, alpha=2)", "{alpha = 2.000000e+00 : f32}"),
        ("emit.value('onnx.Gelu', [x], x.type, approximate='tanh')", '{approximate = "tanh"}'),
        ("emit.value('onnx.Constant', [], tensor_type([2], I32), value=np.int32([3, 4]))", "dense<[3, 4]>"),
        ("emit.value('arith.constant', [], tensor_type([2], I32), value=[3, 4])", "dense<[3, 4]> : tensor<2xi32>"),
        ("emit.value('arith.constant', [], INDEX, value=7)", "arith.constant 7 : index"),
        ("[emit.pure('arith.constant', [], F32, value=zero) for zero in (0.0, -0.0)]", "-0.000000e+00 : f32"),
        ("emit.value('tensor.concat', [x, x], tensor_type([8, 8], F32), dim=0)", "dim(0)"),
        ("emit.op('cf.assert', [emit.compare('oeq', one, one)], msg='no')", ', "no"'),
        ("emit_onnx(emit, 'onnx.Clip', [x, None, np.array(6, 'f')])", "none, tensor<f32>) -> tensor<4x8xf32>"),
        ("emit_onnx(emit, 'onnx.ArgMax', [x], axis=1, keepdims=False)", "-> tensor<4xi64>"),
        ("rewrite(lambda op: emit_onnx(emit, 'onnx.Abs', op.operands))", "Abs"),
    ],
)
def test_accepted(code, printed):
    assert printed in run(code)


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("emit.value('onnx.Softmax', [x], x.type, axes=1)", "has no attribute 'axes'; did you mean 'axis'?"),
        ("emit.value('onnx.Softmax', [x], x.type, axis='last')", "attribute 'axis' must be of kind int"),
        ("emit.value('onnx.Elu', [x], x.type, alpha='big')", "the str big does not suit the attribute 'alpha'"),
        ("emit.value('arith.cmpf', [one, one], F32, predicate='olt')", "emit.compare takes a predicate by its name"),
        ("emit.value('onnx.Matmul', [x, x], x.type)", "there is no op 'onnx.Matmul'; did you mean 'onnx.MatMul'?"),
        ("emit.pure('arith.add', [one, one])", "there is no op 'arith.add'; did you mean 'arith.add"),
        ("emit.pure('toy.twice', [x])", "there is no op 'toy.twice'; load its dialect as a plugin"),
        ("emit.pure('arith.addf', [one])", "'arith.addf' takes 2 operands, and is given 1"),
        ("emit.pure('arith.divsi', [one])", "'arith.divsi' takes 2 operands, and is given 1"),
        ("emit.value('onnx.Add', [x], x.type)", "operand 'B' is missing"),
        ("emit.pure('arith.addf', [one, 2.0])", "#1 of 'arith.addf' is the float 2.0, not a value; make one with emit"),
        ("emit.value('onnx.Mul', [x, 2], x.type)", "is the int 2, not a value; emit_onnx takes a numpy array"),
        ("emit.value('onnx.Neg', [relu], x.type)", "is the op 'onnx.Relu', not a value; pass its results[0]"),
        ("emit.value('onnx.Neg', x, x.type)", "must be a list of values, such as [x], not a value"),
        ("emit.value('onnx.Neg', [x])", "takes at least 1 result type, and is given 0; emit_onnx infers them"),
        ("emit.op('arith.negf', [one])", "'arith.negf' takes 1 result type, and is given 0"),
        ("emit.op('arith.negf', [one], F32)", "must be a list, such as [x.type]"),
        ("emit.value('arith.negf', [one], 'f32')", "has 'f32' as a result type"),
        ("emit_onnx(emit, 'onnx.MatMul', [x, x])", "'onnx.MatMul' "),
        ("relu.attributes['mine'] = 1", "has the plain value 1 as its 'mine'; store to_attribute(1)"),
        ("emit_onnx(emit, 'onnx.Softmax', [x]).properties['axis'] = F32", "'axis' must be among its attributes"),
        ("replace(relu, x)", "is replaced by a list of values"),
        ("rewrite(lambda op: True)", "cannot be replaced by True: a pattern returns values, or None"),
        ("rewrite(lambda op: [])", "has 1 results, and its pattern gives 0 values"),
        ("rewrite(lambda op: None, 'onnx.RELU')", "there is no op 'onnx.RELU'"),
        ("rewrite(lambda op: None, 'Softmax')", "did you mean 'onnx.Softmax'?"),
    ],
)
def test_explained(code, message):
    with pytest.raises(IRError) as raised:
        run(code)
    assert message in str(raised.value)


def test_the_error_shows_the_line_of_the_pass(tmp_path):
    code = """
from glow.dialects.emitter import Emitter
from glow.passes.base import FunctionPass

class Mine(FunctionPass):
    name = "mine"
    def run(self, function):
        Emitter.at(function.body.block.first_op).value("onnx.Neg", function.args[:1])
"""
    plugin = f"--load-pass-plugin={saved(tmp_path, code, 'mine.py')}"
    messages = glow_opt(saved(tmp_path, TENSORS), plugin, "--mine", status=1).stderr
    assert 'mine.py", line 8' in messages and "takes at least 1 result type" in messages
