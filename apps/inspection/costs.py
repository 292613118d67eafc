"""What a model costs: its parameters, its arithmetic and its memory."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

from xdsl.dialects.builtin import ModuleOp, TensorType
from xdsl.ir import Operation

from glow.apps.batch.models import Model
from glow.apps.inspection.lowering import run_passes
from glow.dialects.attributes import get
from glow.dialects.module import INTERFACE_ATTRIBUTE, entry_function, functions, interface_of
from glow.dialects.onnx.ops import OnnxOp
from glow.dialects.rewriting import free_values, update_signature
from glow.dialects.rewriting import replace as replace_op
from glow.dialects.shapes import dim_of
from glow.dialects.structured import Structured
from glow.dialects.types import dtype_of, element_type, is_float, is_static
from glow.dialects.weights import Elements
from glow.operators.graph import is_supported
from glow.passes.partitioning.nodes import is_constant, nodes_of, peak_bytes
from glow.support.dtypes import bits_of

NOT_ARITHMETIC = ("arith.constant", "arith.select", "arith.bitcast", "arith.extf", "arith.truncf")


@dataclass(frozen=True)
class Parameters:
    count: int = 0
    bytes: int = 0


def parameters_of(module: ModuleOp) -> dict[str, Parameters]:
    """By element type. Scalars and int64 constants are settings, such as bounds, shapes and axes."""
    found: dict[str, Parameters] = {}
    for op in module.walk():
        for stored in (*op.attributes.values(), *op.properties.values()):
            if isinstance(stored, Elements) and isinstance(type := stored.get_type(), TensorType) and type.get_shape():
                dtype, count = dtype_of(element_type(type)), math.prod(type.get_shape())
                if dtype.name != "int64":
                    before = found.get(dtype.name, Parameters())
                    found[dtype.name] = Parameters(before.count + count, before.bytes + -(-count * bits_of(dtype) // 8))
    return found


@dataclass
class Work:
    """Of one run, as the operators define it: before fusion, and before any faster algorithm."""

    flops: int = 0
    """A multiply-add is two, of integers too, and any other operation on floats is one."""
    multiply_adds: int = 0
    activation_bytes: int = 0
    """The most that is live at once, if every node's result is stored."""
    is_complete: bool = True
    """Otherwise these are lower bounds: some operator has no definition, or some size depends on the data."""
    assumed_sizes: bool = False
    """Dimensions that the inputs leave open are taken to be 1."""


def work_of(model: Model) -> Work:
    inputs = [info for info in interface_of(model.module).inputs if info.is_plain]
    shapes = {info.name: [x if isinstance(x, int) else 1 for x in info.shape] for info in inputs}
    work = Work(assumed_sizes=not all(info.is_static for info in inputs))
    module = (replace(model, shapes=shapes) if work.assumed_sizes else model).module.clone()
    run_passes(model, module, "declare-interface,fold-constants")
    nodes = nodes_of(module)
    weights = list({value.owner for value in free_values(nodes) if is_constant(value.owner)})
    work.activation_bytes = peak_bytes(nodes) - sum(peak_bytes([op]) for op in weights if isinstance(op, Operation))
    work.is_complete = not _cut_out_unsupported(module)
    run_passes(model, module, "convert-elementwise-to-linalg,convert-onnx-to-linalg")
    _count(entry_function(module), 1, work, {function.sym_name.data: function for function in functions(module)})
    return work


def _cut_out_unsupported(module: ModuleOp) -> bool:
    """Their results become inputs, so that the rest can still be counted. Gives whether there were any."""
    entry = entry_function(module)
    block, cut = entry.body.block, dict[Operation, None]()
    *ops, terminator = block.ops
    for op in ops:
        is_unknown = any(isinstance(x, OnnxOp) and not is_supported(x) for x in op.walk())
        if is_unknown or any(value.owner in cut for value in free_values([op])):
            cut[op] = None
            for result in op.results:
                if isinstance(result.type, TensorType) and is_static(result.type):
                    result.replace_all_uses_with(block.insert_arg(result.type, len(block.args)))
    if cut:
        terminator.operands = [value for value in free_values([*cut, terminator]) if isinstance(value.type, TensorType)]
        for op in reversed(cut):
            replace_op(op)
        for name in ("arg_attrs", "res_attrs"):
            entry.properties.pop(name, None)
        module.attributes.pop(INTERFACE_ATTRIBUTE, None)
        update_signature(entry)
    return bool(cut)


def _count(parent: Operation, repeats: int, work: Work, callees: dict[str, Operation]) -> None:
    def known(size: object) -> int:
        work.is_complete &= isinstance(size, int)
        return size if isinstance(size, int) else 1

    for op in (op for region in parent.regions for block in region.blocks for op in block.ops):
        if structured := Structured.of(op):
            names = [x.name for x in structured.body.ops if x.results and is_float(x.results[0].type)]
            each = sum(name.startswith(("arith.", "math.")) and name not in NOT_ARITHMETIC for name in names)
            _, term = structured.combiner or (None, None)
            is_product = term is not None and getattr(term.owner, "name", "") in ("arith.mulf", "arith.muli")
            if each or is_product:
                points = repeats * math.prod(map(known, structured.extents))
                work.flops += points * (2 if is_product else each)
                work.multiply_adds += points * is_product
        elif op.name == "scf.for":
            start, stop, step = map(dim_of, op.operands[:3])
            _count(op, repeats * max(-(-known(stop - start) // max(known(step), 1)), 0), work, callees)
        elif op.name == "func.call" and (name := get(op, "callee")) in callees:
            _count(callees[name], repeats, work, {key: x for key, x in callees.items() if key != name})
        elif op.name.startswith("scf."):
            # Both branches are counted, and a while loop once.
            work.is_complete &= op.name != "scf.while"
            _count(op, repeats, work, callees)
