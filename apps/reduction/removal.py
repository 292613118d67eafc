"""Removes ops from a module of any stage, and mends what used them, so that the module stays valid."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from xdsl.dialects.builtin import FunctionType, ModuleOp, SymbolRefAttr, TensorType
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, OpResult, SSAValue

from glow.dialects.attributes import from_attribute, get, to_attribute
from glow.dialects.emitter import Emitter
from glow.dialects.module import (
    argument_attributes,
    find_entry,
    read_interface,
    result_attributes,
    write_interface,
)
from glow.dialects.onnx.ops import ConstantOp
from glow.dialects.rewriting import free_values, replace
from glow.dialects.types import (
    dtype_of,
    element_type,
    is_float,
    is_memref,
    is_static,
    is_tensor,
    sizes,
    static_sizes,
)
from glow.dialects.weights import elements_attribute
from glow.support.interface import Interface, TensorInfo

_SCALARS = ("index", "integer_type", "vector")


def is_source(op: Operation) -> bool:
    """Whether it makes a value from nothing, as a constant does."""
    return not op.operands and not op.regions and op.name not in ("func.call", "llvm.call")


def remove_ops(module: ModuleOp, ops: Sequence[Operation], new_arguments: bool) -> bool:
    """Removes those of the ops that it can, and tells whether there were any.

    A tensor that the entry function still needs becomes an argument if `new_arguments` is set. Any other value is
    replaced by an operand of its type, or by a constant. A tensor that loses its last user becomes a result.
    """
    entry, named = find_entry(module), _named_symbols(module)
    is_open = entry is not None and entry.sym_name.data not in named and _is_on_tensors(entry)
    signature = _Signature(module, entry) if entry is not None and is_open and entry not in ops else None
    released: list[SSAValue] = []
    removed = False
    for op in reversed(ops):
        if get(op, "sym_name") in named:
            continue
        is_in_entry = signature is not None and op.parent is signature.block
        needed = [
            result
            for result in op.results
            if any(not (is_in_entry and use.operation.name == "func.return") for use in result.uses)
        ]
        as_arguments = is_in_entry and new_arguments and all(isinstance(value.type, TensorType) for value in needed)
        if not as_arguments and not all(_forwarded(value) or _has_constant(value) for value in needed):
            continue
        if signature is not None and is_in_entry:
            signature.drop_results(op.results)
        for value in needed:
            new = signature.add_argument(value) if signature and as_arguments else _forwarded(value) or _constant(value)
            value.replace_all_uses_with(new)
        released += free_values([op])
        replace(op)
        removed = True
    _clean_up(released, signature, new_arguments)
    if signature is not None:
        signature.write()
    # A function may have been the last to name others.
    while unnamed := [op for op in module.ops if get(op, "sym_name") in named - _named_symbols(module)]:
        if not (private := [op for op in unnamed if op is not entry and op.name != "llvm.func"]):
            break
        for op in private:
            replace(op)
    return removed


def _clean_up(released: Sequence[SSAValue], signature: "_Signature | None", drops_arguments: bool) -> None:
    for value in dict.fromkeys(released):
        block = value.op.parent if isinstance(value, OpResult) else value.owner
        if value.first_use or block is None:
            continue
        if isinstance(value, OpResult) and is_source(value.op) and len(value.op.results) == 1:
            replace(value.op)
        elif signature is not None and block is signature.block:
            if isinstance(value, OpResult) and is_tensor(value.type):
                signature.add_result(value)
            elif value in signature.arguments and drops_arguments:
                signature.drop_argument(value)


def _named_symbols(module: ModuleOp) -> set[str]:
    attributes = (attribute for op in module.walk() for attribute in (op.properties | op.attributes).values())
    return {from_attribute(attribute) for attribute in attributes if isinstance(attribute, SymbolRefAttr)}


def _is_on_tensors(function: FuncOp) -> bool:
    """Once it is bufferized, the signature is tied to the memory plan."""
    types = (*function.function_type.inputs, *function.function_type.outputs)
    return len(function.body.blocks) == 1 and not any(map(is_memref, types))


def _forwarded(value: OpResult) -> SSAValue | None:
    """An operand that can stand in for a result. Another buffer cannot: it might be freed twice."""
    operands = () if is_memref(value.type) else value.op.operands
    return next((operand for operand in operands if operand.type == value.type), None)


def _has_constant(value: OpResult) -> bool:
    if value.op.name.startswith("llvm."):
        return True
    return is_static(value.type) if is_tensor(value.type) else value.type.name in _SCALARS or _is_float_scalar(value)


def _is_float_scalar(value: SSAValue) -> bool:
    return is_float(value.type) and element_type(value.type) == value.type


def _constant(value: OpResult) -> SSAValue:
    """Integers are 0, which is a valid index. Tensors of floats are random, so that a wrong result still shows."""
    emit, type = Emitter.at(value.op), value.type
    if value.op.name.startswith("llvm."):
        return emit.value("llvm.mlir.zero", (), type)
    if not is_tensor(type):
        return emit.constant(int(is_float(type)), type)
    numbers = np.random.default_rng(0).standard_normal(static_sizes(type)) * is_float(type)
    elements = elements_attribute(np.asarray(numbers).astype(dtype_of(element_type(type))), element_type(type))
    if value.op.name.startswith("onnx."):
        return emit.insert(ConstantOp.of(elements)).results[0]
    return emit.value("arith.constant", (), type, value=elements)


_End = tuple[dict[str, Any], TensorInfo | None]
"""The attributes of an argument or a result, and its entry in the interface if it has one."""


class _Signature:
    """The arguments and results of the entry function, while they are being changed."""

    def __init__(self, module: ModuleOp, function: FuncOp) -> None:
        self.module, self.function, self.block = module, function, function.body.block
        self.interface = read_interface(module)
        assert self.block.last_op is not None
        self.terminator = self.block.last_op

        def ends(attributes: list[dict[str, Any]], infos: Sequence[TensorInfo]) -> list[_End]:
            return list(zip(attributes, infos if len(infos) == len(attributes) else [None] * len(attributes)))

        inputs, outputs = (self.interface.inputs, self.interface.outputs) if self.interface else ((), ())
        self.arguments: dict[SSAValue, _End] = dict(zip(self.block.args, ends(argument_attributes(function), inputs)))
        self.results = list(zip(self.terminator.operands, ends(result_attributes(function), outputs)))

    def add_argument(self, like: SSAValue) -> SSAValue:
        argument = self.block.insert_arg(like.type, len(self.block.args))
        self.arguments[argument] = self._new_end(like, "input")
        return argument

    def drop_argument(self, argument: Any) -> None:
        del self.arguments[argument]
        self.block.erase_arg(argument)

    def add_result(self, value: SSAValue) -> None:
        self.results.append((value, self._new_end(value, "output")))
        self.terminator.operands = [value for value, _ in self.results]

    def drop_results(self, values: Sequence[SSAValue]) -> None:
        self.results = [(value, end) for value, end in self.results if value not in values]
        self.terminator.operands = [value for value, _ in self.results]

    def _new_end(self, value: SSAValue, stem: str) -> _End:
        ends = [*self.arguments.values(), *(end for _, end in self.results)]
        taken = {attributes.get("onnx.name") for attributes, _ in ends} | {info.name for _, info in ends if info}
        name = next(name for number in range(len(taken) + 1) if (name := f"{stem}{number}") not in taken)
        return {"onnx.name": name}, TensorInfo(name, dtype_of(element_type(value.type)), sizes(value.type))

    def write(self) -> None:
        self.function.function_type = FunctionType.from_lists(self.block.arg_types, self.terminator.operand_types)
        inputs, outputs = list(self.arguments.values()), [end for _, end in self.results]
        for key, ends in (("arg_attrs", inputs), ("res_attrs", outputs)):
            self.function.properties.pop(key, None)
            if any(attributes for attributes, _ in ends):
                self.function.properties[key] = to_attribute(attributes for attributes, _ in ends)
        if self.interface is not None:
            infos = (tuple(info for _, info in ends if info) for ends in (inputs, outputs))
            write_interface(self.module, Interface(*infos))
