"""Gives every tensor a buffer of its own, which is written once. `update-in-place` then removes needless copies.

Ops are rewritten in order, so by the time an op is reached, its tensor operands have already become memrefs.
"""

from collections.abc import Sequence

from xdsl.dialects.builtin import FunctionType, ModuleOp, StringAttr, SymbolRefAttr, TensorType, UnitAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Block, Operation, OpResult, SSAValue

from glow.dialects import shaped
from glow.dialects.attributes import to_attribute
from glow.dialects.buffers import FRESH_ATTRIBUTE, root_of
from glow.dialects.emitter import Emitter, Values
from glow.dialects.locations import located
from glow.dialects.module import OUTPUT_ATTRIBUTE, argument_attributes, result_attributes
from glow.dialects.rewriting import SymbolNames, erase_dead_ops, ops_in, replace, returns_of, retype
from glow.dialects.shapes import producer
from glow.dialects.structured import Structured
from glow.dialects.types import element_type, is_static, is_tensor, memref_type, sizes, static_sizes
from glow.dialects.weights import Elements, constant_attribute, name_of
from glow.lowering.bufferization.tensor_ops import TENSOR_OPS, copy_of, like
from glow.support.errors import IRError, UnsupportedError


def bufferize(module: ModuleOp) -> None:
    for op in ops_in(module):
        if op.name.startswith("onnx."):
            raise IRError(located(op, "cannot be bufferized; run convert-onnx-to-linalg or glow-to-linalg first"))
    bufferizer = _Bufferizer(module)
    for function in [op for op in module.ops if isinstance(op, FuncOp)]:
        types = (*function.function_type.inputs, *function.function_type.outputs)
        if any(map(is_tensor, types)) or any(is_tensor(r.type) for op in function.walk() for r in op.results):
            bufferizer.convert_function(function)


def _buffer_type(type: Attribute) -> Attribute:
    if is_tensor(type) and not isinstance(type, TensorType):
        raise UnsupportedError(f"the unranked type {type} is not supported outside the onnx dialect")
    return memref_type(sizes(type), element_type(type)) if is_tensor(type) else type


def _is_out_parameter(type: Attribute) -> bool:
    """The caller provides the buffer for a static result. The callee allocates a dynamic one."""
    return is_tensor(type) and is_static(type)


class _Bufferizer:
    def __init__(self, module: ModuleOp) -> None:
        self.module = module
        self.names = SymbolNames(module)
        self.globals: dict[Elements, str] = {}
        self.slices: set[SSAValue] = set()
        """Tensors that became strided views. Calls and control flow need them copied to row-major buffers."""

    def convert_function(self, function: FuncOp) -> None:
        if not function.body.blocks:
            raise UnsupportedError(located(function, "is only declared, so it cannot take or return tensors"))
        results = function.function_type.outputs.data
        arguments, returned = argument_attributes(function), result_attributes(function)
        entry = function.body.blocks[0]
        for block in function.body.blocks:
            self.convert_block(block)
        outputs = {
            position: entry.insert_arg(_buffer_type(type), len(entry.args))
            for position, type in enumerate(results)
            if _is_out_parameter(type)
        }
        kept = [position for position in range(len(results)) if position not in outputs]
        for terminator in returns_of(function):
            emit, values = Emitter.at(terminator), list(terminator.operands)
            for position, output in outputs.items():
                emit.op("memref.copy", [values[position], output])
            terminator.operands = [
                _owned(emit, values[position], values[:position], results[position]) for position in kept
            ]
        function.function_type = FunctionType.from_lists(entry.arg_types, [_buffer_type(results[p]) for p in kept])
        arguments += [returned[position] | {OUTPUT_ATTRIBUTE: position} for position in outputs]
        for key, attributes in (("arg_attrs", arguments), ("res_attrs", [returned[position] for position in kept])):
            function.properties.pop(key, None)
            if any(attributes):
                function.properties[key] = to_attribute(attributes)
        erase_dead_ops(function)

    def convert_block(self, block: Block) -> None:
        for argument in block.args:
            retype(argument, _buffer_type(argument.type))
        for op in list(block.ops):
            self.convert(op)

    def convert(self, op: Operation) -> None:
        has_tensors = any(is_tensor(result.type) for result in op.results)
        emit = Emitter.at(op)
        if op.name == "scf.for" and has_tensors:
            op = self._carry_in_fixed_buffers(op, emit)
        else:
            for block in (block for region in op.regions for block in region.blocks):
                self.convert_block(block)
        if op.name.startswith(("scf.", "cf.")) or op.name in ("arith.select", "func.call"):
            op.operands = [copy_of(emit, operand) if operand in self.slices else operand for operand in op.operands]
        if op.name in TENSOR_OPS:
            result = TENSOR_OPS[op.name](emit, op)
            if op.name == "tensor.extract_slice":
                self.slices.add(result)
            replace(op, [result])
        elif has_tensors and (structured := Structured.of(op)) is not None:
            replace(op, _structured(emit, structured))
        elif has_tensors and (elements := constant_attribute(op.results[0])) is not None:
            replace(op, [self._global(emit, elements, op.results[0])])
        elif op.name == "func.call":
            _call(emit, op)
        elif op.name.startswith(("scf.", "cf.")) or op.name == "arith.select":
            # A buffer is never written again, so control flow can simply pass it on.
            for result in op.results:
                retype(result, _buffer_type(result.type))
        elif op.name == "vector.transfer_write" and has_tensors:
            buffer = copy_of(emit, op.operands[1])
            emit.op(op.name, [op.operands[0], buffer, *op.operands[2:]], **op.properties)
            replace(op, [buffer])
        elif has_tensors:
            raise UnsupportedError(located(op, "on tensors is not supported"))

    def _global(self, emit: Emitter, elements: Elements, value: SSAValue) -> SSAValue:
        type = _buffer_type(value.type)
        if elements not in self.globals:
            name = self.globals[elements] = self.names.new(name_of(value))
            first_function = next(op for op in self.module.ops if isinstance(op, FuncOp))
            Emitter(self.module.body.block, emit.location, first_function).op(
                "memref.global",
                sym_name=StringAttr(name),
                sym_visibility=StringAttr("private"),
                type=type,
                constant=UnitAttr(),
                initial_value=elements,
            )
        return emit.value("memref.get_global", (), type, name=SymbolRefAttr(self.globals[elements]))

    def _carry_in_fixed_buffers(self, loop: Operation, emit: Emitter) -> Operation:
        """Keeps each static tensor that a loop carries in one buffer, so that iterations allocate nothing."""
        body = loop.regions[0].block
        terminator = body.last_op
        assert terminator is not None
        fixed = {
            position: copy_of(emit, loop.operands[3 + position])
            for position, result in enumerate(loop.results)
            if _is_out_parameter(result.type)
        }
        for position, buffer in fixed.items():
            body.args[1 + position].replace_all_uses_with(buffer)
            loop.results[position].replace_all_uses_with(buffer)
        self.convert_block(body)
        end = Emitter.at(terminator)
        # A value that is a view of a carried buffer is saved first, since that buffer is about to be overwritten.
        values = [
            copy_of(end, value) if root_of(value) in fixed.values() and value is not fixed.get(position) else value
            for position, value in enumerate(terminator.operands)
        ]
        for position, buffer in fixed.items():
            if values[position] is not buffer:
                end.op("memref.copy", [values[position], buffer])
        kept = [position for position in range(len(values)) if position not in fixed]
        terminator.operands = [values[position] for position in kept]
        for position in reversed(fixed):
            body.erase_arg(body.args[1 + position])
        operands = [*loop.operands[:3], *(loop.operands[3 + position] for position in kept)]
        new = emit.op("scf.for", operands, [loop.results[p].type for p in kept], loop.regions[0].detach_block(body))
        for position, result in zip(kept, new.results):
            loop.results[position].replace_all_uses_with(result)
        replace(loop)
        emit.move_to(new)
        return new


def _structured(emit: Emitter, op: Structured) -> Values:
    overwrites = op.is_regular and not op.reads_output and not op.reduction_loops
    outputs = [(like if overwrites else copy_of)(emit, output.value) for output in op.outputs]
    body = op.op.regions[0].detach_block(op.body)
    new = emit.op(op.op.name, [*(access.value for access in op.inputs), *outputs], (), body, **op.op.properties)
    new.attributes.update(op.op.attributes)
    return outputs


def _call(emit: Emitter, call: Operation) -> None:
    outputs = {
        result: shaped.allocate(emit, static_sizes(result.type), element_type(result.type))
        for result in call.results
        if _is_out_parameter(result.type)
    }
    kept = [result for result in call.results if result not in outputs]
    new = emit.op(
        "func.call", [*call.operands, *outputs.values()], [_buffer_type(r.type) for r in kept], **call.properties
    )
    if kept and all(is_tensor(result.type) for result in kept):
        new.attributes[FRESH_ATTRIBUTE] = UnitAttr()
    values = outputs | dict(zip(kept, new.results))
    replace(call, [values[result] for result in call.results])


def _owned(emit: Emitter, value: SSAValue, earlier: Sequence[SSAValue], type: Attribute) -> SSAValue:
    """A result for the caller to own: a buffer that nothing else refers to."""
    if not is_tensor(type):
        return value
    is_fresh = producer(value, "memref.alloc") or (
        isinstance(value, OpResult) and FRESH_ATTRIBUTE in value.op.attributes
    )
    return shaped.cast(emit, value if is_fresh and value not in earlier else copy_of(emit, value), _buffer_type(type))
