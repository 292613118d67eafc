"""The ops of a plugin's dialect, with a meaning on the tensor builder, in numpy, or both."""

import numpy as np
import pytest

import glow
from glow.dialects.text.parser import parse_module
from glow.interpreter.evaluator import interpret
from glow.operators.meanings import needs_interpreter
from glow.passes.manager.plugins import load_plugins
from oracle import model

DIALECT = """
from xdsl.dialects.builtin import IntegerAttr
from xdsl.ir import Dialect
from xdsl.irdl import IRDLOperation, irdl_op_definition, operand_def, prop_def, result_def
from glow.operators import evaluates, lowers

@irdl_op_definition
class AtMostOp(IRDLOperation):
    name = "toy.at_most"
    input = operand_def()
    output = result_def()
    limit = prop_def(IntegerAttr)

Toy = Dialect("toy", [AtMostOp])
"""
ON_THE_BUILDER = "@lowers(AtMostOp)\ndef at_most(x, *, limit): return x.minimum(limit)\n"
IN_NUMPY = "@evaluates(AtMostOp)\ndef clipped(x, *, limit): return x.clip(max=limit)\n"
MODULE = """
func.func @main(%x: tensor<?xT>) -> tensor<?xT> {
  %0 = "onnx.Add"(%x, %x) : (tensor<?xT>, tensor<?xT>) -> tensor<?xT>
  %1 = "toy.at_most"(%0) <{limit = 100}> : (tensor<?xT>) -> tensor<?xT>
  %2 = "onnx.Sub"(%1, %x) : (tensor<?xT>, tensor<?xT>) -> tensor<?xT>
  return %2 : tensor<?xT>
}
"""
X, EXPECTED = [1, 40, 90], [1, 40, 10]


def saved(tmp_path, meanings, element="f32"):
    (tmp_path / "toy.py").write_text(DIALECT + meanings)
    (tmp_path / "toy.mlir").write_text(MODULE.replace("xT", f"x{element}"))
    return tmp_path / "toy.mlir", [tmp_path / "toy.py"]


def parsed(source, plugins):
    return parse_module(load_plugins(plugins).new_context(), source.read_text())


@pytest.mark.parametrize(("element", "dtype", "opt_level"), [("f32", "float32", 2), ("ui8", "uint8", 0)])
def test_an_op_with_a_definition_compiles(tmp_path, element, dtype, opt_level):
    source, plugins = saved(tmp_path, ON_THE_BUILDER, element)
    (y,) = glow.compile(source, plugins=plugins, opt_level=opt_level).run({"arg0": np.array(X, dtype)})
    assert (y.tolist(), y.dtype) == (EXPECTED, dtype)


@pytest.mark.parametrize(("element", "dtype"), [("f32", "float32"), ("ui8", "uint8")])
@pytest.mark.parametrize(
    "meanings", [ON_THE_BUILDER, IN_NUMPY, IN_NUMPY + ON_THE_BUILDER.replace("minimum", "maximum")]
)
def test_the_interpreter_evaluates_it_and_prefers_numpy(tmp_path, meanings, element, dtype):
    module = parsed(*saved(tmp_path, meanings, element))
    assert interpret(module, [np.array(X, dtype)])[0].tolist() == EXPECTED
    assert needs_interpreter(module) == (meanings == IN_NUMPY)


@pytest.mark.parametrize(
    ("meaning", "message"),
    [
        (IN_NUMPY.replace("x.clip(max=limit)", "x.astype(float)"), "gives a tensor<3xf64>, not a tensor<.xf32>"),
        (IN_NUMPY.replace("x.clip(max=limit)", "x, x"), "has 1 results, and its meaning gives 2"),
        (IN_NUMPY.replace("clip(", "clipp("), "(?s)'toy.at_most' has a meaning that failed.*toy.py.*clipp"),
        (ON_THE_BUILDER.replace("x.minimum(limit)", "x > limit"), "'toy.at_most' has a meaning that gives a .*xi1>"),
        (ON_THE_BUILDER.replace("minimum", "least"), "(?s)'toy.at_most' has a definition that failed.*toy.py.*least"),
        (IN_NUMPY.replace("(AtMostOp)", "('toy.at_most')"), "a meaning is given to the class of an op"),
        ("", "'toy.at_most' cannot be interpreted"),
    ],
)
def test_a_faulty_meaning_is_explained(tmp_path, meaning, message):
    with pytest.raises(glow.GlowError, match=message):
        interpret(parsed(*saved(tmp_path, meaning)), [np.array(X, "float32")])


def test_an_op_without_a_definition_needs_a_lowering(tmp_path):
    source, plugins = saved(tmp_path, IN_NUMPY)
    with pytest.raises(glow.GlowError, match=r"toy\.at_most.* lower it before this pass"):
        glow.compile(source, plugins=plugins)


RAISING = """
from glow.dialects.emitter import Emitter
from glow.dialects.patterns import apply_patterns, pattern
from glow.passes.base import FunctionPass

@pattern("onnx.Relu")
def raised(op):
    return Emitter.at(op).value(NAME, op.operands, op.results[0].type, limit=7)

class Raise(FunctionPass):
    name = "raise"
    def run(self, function):
        apply_patterns(function, [raised])
"""


@pytest.mark.parametrize(("name", "target"), [("'toy.at_most'", "cpu"), ("AtMostOp", "interpreter")])
def test_the_emitter_makes_the_op_of_the_plugin_as_it_is_now(tmp_path, name, target):
    layer = model("(float[3] x) => (float[3] y) { y = Relu(x) }")
    for function, expected in (("minimum", [1, 7, 7]), ("maximum", [7, 40, 90])):
        _, plugins = saved(tmp_path, ON_THE_BUILDER.replace("minimum", function) + RAISING.replace("NAME", name))
        compiled = glow.compile(layer, target=target, plugins=plugins, insert_after={"fold-constants": "raise"})
        assert compiled.run({"x": np.array(X, "float32")})[0].tolist() == expected


def test_an_op_in_a_subgraph(tmp_path):
    source, plugins = saved(tmp_path, ON_THE_BUILDER)
    source.write_text("""
        func.func @main(%flag: tensor<i1>, %x: tensor<3xf32>) -> tensor<3xf32> {
          %y = "onnx.If"(%flag) ({
            %0 = "toy.at_most"(%x) <{limit = 7}> : (tensor<3xf32>) -> tensor<3xf32>
            "onnx.Yield"(%0) : (tensor<3xf32>) -> ()
          }, {
            "onnx.Yield"(%x) : (tensor<3xf32>) -> ()
          }) : (tensor<i1>) -> tensor<3xf32>
          return %y : tensor<3xf32>
        }""")
    (y,) = glow.compile(source, plugins=plugins).run({"arg0": np.array(True), "arg1": np.array(X, "float32")})
    assert y.tolist() == [1, 7, 7]
