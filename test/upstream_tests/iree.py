"""IREE's end-to-end linalg and tensor tests. What a test would check, it returns instead."""

import re

import numpy as np

from upstream_tests.checks import Verdict, compiled, guarded
from upstream_tests.corpus import CORPUS

_TENSOR = r"tensor<[^>]*>"
_CHECK = re.compile(
    rf"check\.expect_(almost_)?eq(?:_const)?\s*\(\s*(%[\w#]+),\s*"
    rf"(%[\w#]+|dense<[^>]*>\s*:\s*{_TENSOR})([^)]*)\)\s*:\s*({_TENSOR})"
)
FOR_GPUS = ("large_linalg_matmul.mlir",)
"""IREE does not run it on a CPU either. It expects the rounding errors of one order of summation."""
DEFAULT_TOLERANCE = 1e-4
"""That of IREE's `check.expect_almost_eq`."""
_SPLIT_BYTES = r"""tensor.generate {
^bb0(%at: index):
  %_2 = index.constant 2
  %_4 = index.constant 4
  %_where = index.divu %at, %_2
  %_half = index.remu %at, %_2
  %_bits = index.mul %_half, %_4
  %_shift = index.castu %_bits : index to i8
  %_byte = tensor.extract \1[%_where] : \2
  %_shifted = arith.shrui %_byte, %_shift : i8
  %_low = arith.trunci %_shifted : i8 to i4
  %_element = arith.bitcast %_low : i4 to \4
  tensor.yield %_element : \4
} : \3"""
_JOINED_BYTES = r"""tensor.generate {
^bb0(%at: index):
  %_even = affine.apply affine_map<(i) -> (2 * i)>(%at)
  %_odd = affine.apply affine_map<(i) -> (2 * i + 1)>(%at)
  %_low = tensor.extract \1[%_even] : \2
  %_high = tensor.extract \1[%_odd] : \2
  %_pair = vector.from_elements %_low, %_high : vector<2x\3>
  %_halves = arith.bitcast %_pair : vector<2x\3> to vector<2xi4>
  %_bytes = vector.bitcast %_halves : vector<2xi4> to vector<1xi8>
  %_byte = vector.extract %_bytes[0] : i8 from vector<1xi8>
  tensor.yield %_byte : i8
} : \4"""


def tests(filters=()):
    """By name, the text of each test and the tolerances of its checks."""
    found = {}
    for path in sorted(x for folder in ("linalg", "tensor_ops") for x in (CORPUS / "iree" / folder).glob("*.mlir")):
        aliases, *functions = re.split(r"(?m)^(?=func\.func)", _plain(re.sub(r"//.*", "", path.read_text())))
        aliases += "".join(line for x in functions for line in re.findall(r"(?m)^[#!].*\n", x))
        functions = {re.search(r"@(\w+)", x)[1]: re.sub(r"(?m)^[#!].*\n", "", x) for x in functions}
        for symbol, function in functions.items():
            name = f"{path.parent.name}/{path.name}@{symbol}"
            if "check.expect" in function and path.name not in FOR_GPUS and name.startswith(tuple(filters) or ""):
                callees = [text for callee, text in functions.items() if f"call @{callee}(" in function]
                text, tolerances = _returning(function)
                found[name] = aliases + "".join(callees) + text, tolerances
    return found


def _plain(text):
    text = text.replace("util.unfoldable_constant", "arith.constant")
    text = re.sub(
        rf"(?:util\.optimization_barrier|flow\.tensor\.tie_shape) (%\w+) : ({_TENSOR})(\{{.*\}})?",
        r"tensor.cast \1 : \2 to \2",
        text,
    )
    text = re.sub(r"util\.optimization_barrier (%\w+) : (\w+)", r"scf.execute_region -> \2 { scf.yield \1 : \2 }", text)
    text = re.sub(r"flow\.tensor\.bitcast (%\w+) : (tensor<\d+xi8>) -> (tensor<\d+x(\w+)>)", _SPLIT_BYTES, text)
    text = re.sub(r"flow\.tensor\.bitcast (%\w+) : (tensor<\d+x(\w+)>) -> (tensor<\d+xi8>)", _JOINED_BYTES, text)
    dynamic = rf"%(\w+) = flow\.tensor\.dynamic_constant (dense<[^>]*>)\s*:\s*({_TENSOR})\s*->\s*({_TENSOR})"
    return re.sub(dynamic, r"%static_\1 = arith.constant \2 : \3\n%\1 = tensor.cast %static_\1 : \3 to \4", text)


def _returning(function):
    values, types, tolerances = [], [], []

    def rewrite(match):
        is_close, actual, wanted, options, type = match.groups()
        name = wanted if wanted.startswith("%") else f"%expected{len(values)}"
        values.extend([actual, name])
        types.extend([type, type])
        given = {key: float(value) for key, value in re.findall(r"([ar]tol) ([\d.e+-]+)", options)}
        tolerances.append({"atol": DEFAULT_TOLERANCE if is_close else 0, "rtol": 0} | given)
        return "" if name == wanted else f"{name} = arith.constant {wanted}"

    body, _, tail = _CHECK.sub(rewrite, function).rpartition("return")
    body = re.sub(r"@\w+\(\s*\)( -> \(\))?", f"@main_graph() -> ({', '.join(types)})", body, count=1)
    return f"{body}return {', '.join(values)} : {', '.join(types)}{tail}", tolerances


def run(found, opt_level):
    def check(test):
        text, tolerances = test
        results = compiled(text, opt_level=opt_level).run({})
        for actual, wanted, tolerance in zip(results[::2], results[1::2], tolerances, strict=True):
            close = np.allclose(actual.astype(float), wanted.astype(float), equal_nan=True, **tolerance)
            if actual.shape != wanted.shape or not close:
                return Verdict("wrong", f"a result differs\n{actual.ravel()[:8]}, not {wanted.ravel()[:8]}")
        return Verdict("ok")

    return dict(zip(found, guarded(check, list(found.values()))))
