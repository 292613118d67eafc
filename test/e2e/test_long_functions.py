"""A function with many branches is cut into parts before LLVM sees it."""

import re

import numpy as np
import pytest
from opt_runner import glow_opt, saved

from glow import GlowError
from glow.lowering.to_llvm import splitting
from oracle import build, check, model, normal

CHECKS = 300


def checks_in_a_loop(folder):
    """Each step of each pass adds 1 to a sum in a stack slot, and checks that against the limit."""
    steps = "".join(
        f"""%old{i} = memref.load %slot[] : memref<i32>
            %new{i} = arith.addi %old{i}, %one : i32
            memref.store %new{i}, %slot[] : memref<i32>
            %ok{i} = arith.cmpi sle, %new{i}, %limit : i32
            cf.assert %ok{i}, "step {i} is over the limit"
        """
        for i in range(CHECKS)
    )
    text = f"""func.func @f(%limit: i32) -> i32 {{
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c2 = arith.constant 2 : index
      %one = arith.constant 1 : i32
      %slot = memref.alloca() : memref<i32>
      memref.store %one, %slot[] : memref<i32>
      %total = scf.for %pass = %c0 to %c2 step %c1 iter_args(%sum = %one) -> (i32) {{
        {steps}
        %ends = arith.addi %new0, %new{CHECKS - 1} : i32
        %next = arith.addi %sum, %ends : i32
        scf.yield %next : i32
      }}
      func.return %total : i32
    }}"""
    return saved(folder, text)


def test_no_function_is_long(tmp_path):
    functions = glow_opt(checks_in_a_loop(tmp_path), "-p", "glow-to-llvm").stdout.split("llvm.func")
    branches = [len(re.findall("llvm.cond_br", function)) for function in functions]
    assert sum(branches) > CHECKS and max(branches) <= splitting.PART


def test_values_and_failures_cross_the_parts(tmp_path):
    executable = build(checks_in_a_loop(tmp_path))

    def run(limit):
        return executable.run({executable.inputs[0].name: np.int32(limit)})[0]

    assert run(1000) == 1 + (2 + CHECKS + 1) + (CHECKS + 2 + 2 * CHECKS + 1)
    for limit, step in ((1, 0), (100, 99), (CHECKS + 200, 199)):
        with pytest.raises(GlowError, match=f"step {step} is over"):
            run(limit)


def test_a_model_may_be_cut_anywhere(monkeypatch):
    monkeypatch.setattr(splitting, "LONG_BLOCK", 1)
    monkeypatch.setattr(splitting, "PART", 1)
    graph = """(float[a, 19] x, float[b, 19] y) => (float[?, ?] z, int64[2, ?] positive) {
        joined = Concat <axis = 0> (x, y, x)
        product = MatMul(joined, w)
        z = Softmax(product)
        rectified = Relu(product)
        positive = NonZero(rectified)
    }"""
    check(model(graph, w=normal(19, 35)), *({"x": normal(a, 19), "y": normal(b, 19)} for a, b in ((3, 700), (1, 0))))
