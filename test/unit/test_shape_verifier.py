"""When onnx ops are held to their definitions. test/lit/tools/onnx-shapes.mlir shows what is refused."""

import subprocess
import sys
from dataclasses import dataclass

import pytest
from opt_runner import TENSORS, saved

from glow.dialects.context import new_context
from glow.dialects.onnx.schemas import schema_of
from glow.dialects.rewriting import retype
from glow.dialects.types import F32, tensor_type
from glow.operators.verification import verify_against_definition
from glow.passes.base import FunctionPass
from glow.passes.manager.runner import PassManager
from glow.passes.manager.shape_verifier import TYPE_KEEPING
from glow.sources import read_ir
from glow.support.errors import IRError


@dataclass(frozen=True)
class Misshape(FunctionPass):
    name = "misshape"

    def run(self, function):
        retype(function.body.block.first_op.results[0], tensor_type([8], F32))


def test_a_pass_that_breaks_a_shape_is_named():
    context = new_context()
    with pytest.raises(IRError, match=r"'onnx.Relu' gives a tensor<4x8xf32>, .* \(after the pass misshape\)"):
        PassManager(context).run([Misshape()], read_ir(context, TENSORS, "in.mlir"))


def test_ir_that_needs_no_check_does_not_load_the_definitions(tmp_path):
    read = f"s.read_source(c.new_context(), {str(saved(tmp_path, TENSORS))!r})"
    code = f"import sys, glow.sources as s, glow.dialects.context as c; {read}; print('glow.operators' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "False\n"


@pytest.mark.parametrize("name", sorted(TYPE_KEEPING))
def test_the_ops_that_go_unchecked_keep_their_type(name):
    count = len(schema_of(name.removeprefix("onnx.")).inputs)
    operands, types = ", ".join(["%x"] * count), ", ".join(["!t"] * count)
    text = f'!t = tensor<2x3xf32>\nfunc.func @f(%x: !t) {{ %0 = "{name}"({operands}) : ({types}) -> !t\nreturn }}'
    op = next(op for op in read_ir(new_context(), text, "in.mlir").walk() if op.name == name)
    verify_against_definition(op, has_guesses=False)
    retype(op.results[0], tensor_type([3, 2], F32))
    with pytest.raises(IRError, match="gives a tensor<2x3xf32>"):
        verify_against_definition(op, has_guesses=False)
