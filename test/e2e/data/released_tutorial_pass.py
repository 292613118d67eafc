"""The pass of the released tutorial, which walks the function and erases ops itself."""

from dataclasses import dataclass

from glow.dialects.emitter import Emitter
from glow.dialects.remarks import remark
from glow.dialects.rewriting import ops_in, replace
from glow.dialects.shapes import producer
from glow.dialects.types import element_type, is_static, rank, sizes, tensor_type
from glow.passes.base import FunctionPass


@dataclass(frozen=True)
class Reassociate(FunctionPass):
    """Turns (a @ b) @ c into a @ (b @ c), where that takes fewer multiplications."""

    name = "reassociate"

    def run(self, function):
        for outer in ops_in(function):
            if outer.name == "onnx.MatMul" and (inner := producer(outer.operands[0], "onnx.MatMul")):
                reassociate(inner, outer)


def reassociate(inner, outer):
    a, b, c = *inner.operands, outer.operands[1]
    if not inner.results[0].has_one_use():
        return remark(outer, "stays: the first product has another user")
    if not all(is_static(x.type) and rank(x.type) == 2 for x in (a, b, c)):
        return remark(outer, "stays: it needs matrices of known sizes")
    (m, k), (n, p) = sizes(a.type), sizes(c.type)
    if k * p * (n + m) >= m * n * (k + p):
        return remark(outer, "stays: the other order is no cheaper")
    emit = Emitter.at(outer)
    bc = emit.value("onnx.MatMul", [b, c], tensor_type((k, p), element_type(c.type)))
    replace(outer, [emit.value("onnx.MatMul", [a, bc], outer.results[0].type)])
    replace(inner)
