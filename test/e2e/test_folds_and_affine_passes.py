"""The affine passes keep what random loop nests compute, and a folded constant is what the op gives when it runs."""

import random

import numpy as np
import pytest
from opt_runner import glow_opt, saved

from oracle import build

SIZE = 16
BUFFER = f"memref<{SIZE}x{SIZE}xi32>"
SUBSCRIPTS = (
    "%i",
    "%j",
    "%i",
    "%j",
    "%i + 1",
    "%j + 1",
    "%i + %j",
    "7 - %j",
    "%i * 2",
    "%j floordiv 2",
    "%i mod 3",
    "3",
)
AFFINE_PASSES = "affine-loop-fusion,affine-scalrep,affine-loop-tile{tile-sizes=2,3},affine-loop-unroll{unroll-factor=2}"


def random_nests(dice):
    """Each statement depends on the order of all that came before it, and the buffers start out different."""

    def element():
        subscripts = ("%i", "%j") if dice.random() < 0.5 else dice.choices(SUBSCRIPTS, k=2)
        return f"%{dice.choice('abc')}[{', '.join(subscripts)}] : {BUFFER}"

    def statement(n):
        return f"""%x{n} = affine.load {element()}
            %y{n} = affine.load {element()}
            %p{n} = arith.muli %x{n}, %three : i32
            %s{n} = arith.addi %p{n}, %y{n} : i32
            affine.store %s{n}, {element()}\n"""

    def nest():
        outer, inner = dice.choices(("0 to 7", "0 to 6", "1 to 7 step 2"), (6, 1, 1), k=2)
        body = "".join(map(statement, range(dice.randint(1, 2))))
        return f"affine.for %i = {outer} {{ affine.for %j = {inner} {{ {body} }} }}\n"

    arguments = ", ".join(f"%{name}: {BUFFER}" for name in "abc")
    return f"func.func @f({arguments}) {{ %three = arith.constant 3 : i32\n{nest()}{nest()}{nest()} return }}"


def run(folder, text, *arrays):
    executable = build(saved(folder, text), threads=1, opt_level=0)
    return executable.run({info.name: array.copy() for info, array in zip(executable.inputs, arrays)})


@pytest.mark.parametrize("seed", range(8))
def test_affine_passes_keep_the_order_of_accesses(seed, tmp_path):
    text = random_nests(random.Random(seed))
    changed = glow_opt(saved(tmp_path, text), "-p", f"{AFFINE_PASSES},canonicalize").stdout
    arrays = np.random.default_rng(seed).integers(0, 1000, (3, SIZE, SIZE), np.int32)
    expected = run(tmp_path, text, *arrays)
    assert expected
    np.testing.assert_array_equal(run(tmp_path, changed, *arrays), expected)


@pytest.mark.parametrize(
    ("element", "dtype", "names", "left", "right"),
    [
        (
            "i8",
            np.int8,
            "addi subi muli divsi divui remsi remui floordivsi ceildivsi maxsi minui shli shrsi shrui xori",
            [-127, -7, -1, 0, 7, 127, 100, -100],
            [7, 2, 1, 3, 2, 1, 5, 6],
        ),
        (
            "f16",
            np.float16,
            "addf subf mulf divf remf maximumf minimumf",
            [0.0, -0.0, 0.1, 65504, 6e-8, -3, 1, 2049],
            [-1.0, 1.0, 0.3, 65504, 3, 2, 3, 1],
        ),
    ],
)
def test_a_folded_constant_has_the_bits_that_the_op_gives(element, dtype, names, left, right, tmp_path):
    type, names, arrays = f"tensor<8x{element}>", names.split(), [np.array(left, dtype), np.array(right, dtype)]
    types, results = ", ".join([type] * len(names)), ", ".join(f"%{name}" for name in names)
    body = "".join(f"%{name} = arith.{name} %a, %b : {type}\n" for name in names) + f"return {results} : {types} }}"
    constants = "".join(
        f'%{x} = arith.constant dense<"0x{y.tobytes().hex()}"> : {type}\n' for x, y in zip("ab", arrays)
    )
    folded = glow_opt(saved(tmp_path, f"func.func @f() -> ({types}) {{ {constants}{body}"), "--canonicalize").stdout
    assert not any(f"arith.{name}" in folded for name in names)
    expected = run(tmp_path, f"func.func @f(%a: {type}, %b: {type}) -> ({types}) {{ {body}", *arrays)
    assert [x.tobytes() for x in run(tmp_path, folded)] == [x.tobytes() for x in expected]


@pytest.mark.parametrize(
    ("flag", "advice"),
    [
        ("--finalize-memref-to-llvm", "Glow's nearest equivalent is convert-to-llvm"),
        ("--pass-pipeline=builtin.module(func.func(mem2reg))", "Glow's nearest equivalent is affine-scalrep"),
        ("--licm", "xDSL's is not offered, since it runs a division"),
    ],
)
def test_a_pass_that_glow_lacks_gets_advice(flag, advice, tmp_path):
    status = 1 if "pipeline" in flag else 2
    assert advice in glow_opt(saved(tmp_path, ""), flag, status=status).stderr
