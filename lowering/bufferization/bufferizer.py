"""Gives every tensor a buffer of its own, unless it updates a tensor or a slice that is not needed again.

`update-in-place` then removes needless copies. Ops are rewritten in order, so by the time an op is reached, its
tensor operands have already become memrefs.
"""

from itertools import filterfalse

from xdsl.dialects.builtin import FunctionType, ModuleOp, StringAttr, SymbolRefAttr, UnitAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Block, Operation, SSAValue

from glow.analysis.aliasing import FRESH_ATTRIBUTE, root_of
from glow.dialects import shaped
from glow.dialects.attributes import to_attribute
from glow.dialects.context import is_own
from glow.dialects.decoding import cache_arguments
from glow.dialects.emitter import Emitter, Values
from glow.dialects.locations import located
from glow.dialects.module import OUTPUT_ATTRIBUTE, argument_attributes, is_kernel, result_attributes
from glow.dialects.rewriting import SymbolNames, erase_dead_ops, free_values, ops_in, replace, returns_of, retype
from glow.dialects.shapes import producer
from glow.dialects.structured import Access, Structured
from glow.dialects.tracing import remembering_traces
from glow.dialects.types import element_type, is_memref, is_static, is_tensor, static_sizes
from glow.dialects.weights import Elements, constant_attribute, name_of
from glow.lowering.bufferization.control_flow import convert_forall, convert_if, convert_loop, select_by_branching
from glow.lowering.bufferization.ownership import Ownership, uncast, whole
from glow.lowering.bufferization.tensor_ops import (
    TENSOR_OPS,
    argument_type,
    buffer_type,
    copy_of,
    is_inserted_already,
    like,
    update,
)
from glow.support.errors import IRError, UnsupportedError

CONTROL_FLOW = {"scf.if": convert_if, "scf.for": convert_loop, "scf.while": convert_loop, "scf.forall": convert_forall}


def bufferize(module: ModuleOp) -> None:
    for op in ops_in(module):
        if op.name.startswith("onnx."):
            raise IRError(located(op, "cannot be bufferized; run convert-onnx-to-linalg or glow-to-linalg first"))
    bufferizer = _Bufferizer(module)
    for function in [op for op in module.ops if isinstance(op, FuncOp)]:
        types = (*function.function_type.inputs, *function.function_type.outputs)
        if any(map(is_tensor, types)) or any(is_tensor(r.type) for op in function.walk() for r in op.results):
            bufferizer.convert_function(function)


def _convert_declaration(function: FuncOp) -> None:
    """What defines it elsewhere gets a memref to read for each tensor."""
    inputs, outputs = function.function_type.inputs, function.function_type.outputs.data
    if any(map(is_tensor, outputs)):
        raise UnsupportedError(located(function, "is only declared, so it cannot return tensors"))
    function.function_type = FunctionType.from_lists([argument_type(type) for type in inputs], outputs)


def _is_out_parameter(type: Attribute) -> bool:
    """The caller provides the buffer for a static result. The callee allocates a dynamic one."""
    return is_tensor(type) and is_static(type)


def _declare_kernel(kernel: FuncOp) -> None:
    """Gives one that is compiled apart the type that its definition gets there."""
    inputs, results = kernel.function_type.inputs, kernel.function_type.outputs
    outputs, returned = filter(_is_out_parameter, results), filterfalse(_is_out_parameter, results)
    arguments = [buffer_type(type) for type in (*inputs, *outputs)]
    kernel.function_type = FunctionType.from_lists(arguments, list(map(buffer_type, returned)))


def _argument_types(op: Operation) -> list[Attribute]:
    return [type for region in op.regions for block in region.blocks for type in block.arg_types]


def _is_untraced_yield(op: Operation) -> bool:
    parent = op.parent_op()
    return op.name == "scf.yield" and parent is not None and parent.name not in CONTROL_FLOW


class _Bufferizer:
    owners: Ownership
    """Of the current function."""

    def __init__(self, module: ModuleOp) -> None:
        self.module = module
        self.names = SymbolNames(module)
        self.globals: dict[Elements, str] = {}

    @remembering_traces()
    def convert_function(self, function: FuncOp) -> None:
        if not function.body.blocks and is_kernel(function):
            return _declare_kernel(function)
        if not function.body.blocks:
            return _convert_declaration(function)
        results = function.function_type.outputs.data
        arguments, returned = argument_attributes(function), result_attributes(function)
        for op in ops_in(function):
            if op.name == "arith.select" and is_tensor(op.results[0].type):
                select_by_branching(op)
            if op.name == "tensor.empty":
                _give_each_use_its_own(op)
        entry, self.owners = function.body.blocks[0], Ownership(function)
        for cache in cache_arguments(function):
            self.owners.borrow(retype(cache, buffer_type(cache.type)))
        for block in function.body.blocks:
            self.convert_block(block)
        outputs = {
            position: entry.insert_arg(buffer_type(type), len(entry.args))
            for position, type in enumerate(results)
            if _is_out_parameter(type)
        }
        kept = [position for position in range(len(results)) if position not in outputs]
        for terminator in returns_of(function):
            emit, values = Emitter.at(terminator), list(terminator.operands)
            for position, output in outputs.items():
                emit.op("memref.copy", [values[position], output])
            terminator.operands = [self._returned(terminator, values[position], results[position]) for position in kept]
        function.function_type = FunctionType.from_lists(entry.arg_types, [buffer_type(results[p]) for p in kept])
        arguments += [returned[position] | {OUTPUT_ATTRIBUTE: position} for position in outputs]
        for key, attributes in (("arg_attrs", arguments), ("res_attrs", [returned[position] for position in kept])):
            function.properties.pop(key, None)
            if any(attributes):
                function.properties[key] = to_attribute(attributes)
        self.owners.free_buffers()
        erase_dead_ops(function)

    def convert_block(self, block: Block) -> None:
        for argument in block.args:
            retype(argument, buffer_type(argument.type))
        for op in list(block.ops):
            self.convert(op)

    def convert(self, op: Operation) -> None:
        has_tensors = any(is_tensor(result.type) for result in op.results)
        if op.name in CONTROL_FLOW and (has_tensors or any(map(is_tensor, _argument_types(op)))):
            return CONTROL_FLOW[op.name](op, self.owners, self.convert_block)
        for block in (block for region in op.regions for block in region.blocks):
            self.convert_block(block)
        emit = Emitter.at(op)
        if op.name in ("cf.br", "cf.cond_br", "func.call") or _is_untraced_yield(op):
            op.operands = [copy_of(emit, x) if uncast(x) in self.owners.slices else x for x in op.operands]
            for operand in op.operands if op.name != "func.call" else ():
                self.owners.share(operand)
        if op.name in TENSOR_OPS:
            result = TENSOR_OPS[op.name](emit, op)
            if op.name == "tensor.extract_slice":
                self.owners.slices.add(result)
            replace(op, [result])
        elif op.name in ("tensor.insert", "tensor.insert_slice"):
            buffer = op.operands[1]
            if not is_inserted_already(op):
                buffer = self._writable(emit, op, buffer)
                update(emit, op, buffer)
            replace(op, [buffer])
        elif has_tensors and (structured := Structured.of(op)) is not None:
            replace(op, self._structured(emit, structured))
        elif has_tensors and (elements := constant_attribute(op.results[0])) is not None:
            replace(op, [self._global(emit, elements, op.results[0])])
        elif op.name == "func.call":
            _call(emit, op)
        elif op.name.startswith(("scf.", "cf.")):
            # What reaches it is shared, and so never written again.
            for result in op.results:
                retype(result, buffer_type(result.type))
        elif op.name == "vector.transfer_write" and has_tensors:
            buffer = self._writable(emit, op, op.operands[1])
            emit.op(op.name, [op.operands[0], buffer, *op.operands[2:]], **op.properties)
            replace(op, [buffer])
        elif op.name == "vector.scatter" and has_tensors:
            is_slice = uncast(op.operands[0]) in self.owners.slices
            buffer = copy_of(emit, op.operands[0]) if is_slice else self._writable(emit, op, op.operands[0])
            emit.op(op.name, [buffer, *op.operands[1:]], **op.properties)
            replace(op, [buffer])
        elif op.name == "vector.gather" and uncast(op.operands[0]) in self.owners.slices:
            # Its offsets count the elements of a row-major tensor.
            op.operands[0] = copy_of(emit, op.operands[0])
        elif op.name == "bufferization.to_buffer":
            is_shared = "read_only" in op.properties and uncast(op.operands[0]) not in self.owners.slices
            buffer = op.operands[0] if is_shared else copy_of(emit, op.operands[0])
            self.owners.share(buffer)
            replace(op, [shaped.cast(emit, buffer, op.results[0].type)])
        elif op.name == "bufferization.to_tensor":
            # The tensor keeps its value, whatever is stored in the memref later.
            replace(op, [shaped.cast(emit, copy_of(emit, op.operands[0]), buffer_type(op.results[0].type))])
        elif has_tensors:
            hint = "" if is_own(op) else "; lower it before this pass, or define it with glow.operators.lowers"
            raise UnsupportedError(located(op, f"on tensors is not supported{hint}"))

    def _structured(self, emit: Emitter, op: Structured) -> Values:
        outputs = []
        for output in op.outputs:
            if self.owners.may_overwrite(op.op, output.value) and not _reads_elsewhere(op, output):
                outputs.append(output.value)
            else:
                overwrites = op.is_regular and not op.reads_output and not op.reduction_loops
                outputs.append((like if overwrites else copy_of)(emit, output.value))
        body = op.op.regions[0].detach_block(op.body)
        new = emit.op(op.op.name, [*(access.value for access in op.inputs), *outputs], (), body, **op.op.properties)
        new.attributes.update(op.op.attributes)
        return outputs

    def _writable(self, emit: Emitter, op: Operation, buffer: SSAValue) -> SSAValue:
        return buffer if self.owners.may_overwrite(op, buffer) else copy_of(emit, buffer)

    def _returned(self, terminator: Operation, value: SSAValue, type: Attribute) -> SSAValue:
        """A result for the caller to own: a buffer that nothing else refers to."""
        if not is_tensor(type):
            return value
        owned = self.owners.hand_on(terminator, value, self.owners.may_overwrite(terminator, value))
        if producer(whole(owned), *CONTROL_FLOW) and (function := terminator.parent_op()):
            # The IR does not show that the result of a loop or a branch is an allocation of its own.
            function.attributes[FRESH_ATTRIBUTE] = UnitAttr()
        return shaped.cast(Emitter.at(terminator), owned, buffer_type(type))

    def _global(self, emit: Emitter, elements: Elements, value: SSAValue) -> SSAValue:
        type = buffer_type(value.type)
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


def _give_each_use_its_own(empty: Operation) -> None:
    """So each user may write to it, and its buffer is made where it is needed, wherever the op stood."""
    for use in list(empty.results[0].uses):
        user = use.operation
        is_in_body = user.name in ("tensor.parallel_insert_slice", "tensor.extract", "tensor.dim")
        if not is_in_body and (user is not empty.next_op or not empty.results[0].has_one_use()):
            user.operands[use.index] = Emitter.at(user).insert(empty.clone()).results[0]


def _reads_elsewhere(op: Structured, output: Access) -> bool:
    """Whether the op uses the output's buffer in another way than to replace each element by a function of itself."""
    others = [x.value for x in (*op.inputs, *op.outputs) if x is not output and not (x == output and op.is_elementwise)]
    arrays = [value for value in (*others, *free_values(op.body.ops)) if is_memref(value.type)]
    return any(root_of(array) is root_of(output.value) for array in arrays)


def _call(emit: Emitter, call: Operation) -> None:
    outputs = {
        result: shaped.allocate(emit, static_sizes(result.type), element_type(result.type))
        for result in call.results
        if _is_out_parameter(result.type)
    }
    kept = [result for result in call.results if result not in outputs]
    new = emit.op(
        "func.call", [*call.operands, *outputs.values()], [buffer_type(r.type) for r in kept], **call.properties
    )
    if kept and all(is_tensor(result.type) for result in kept):
        new.attributes[FRESH_ATTRIBUTE] = UnitAttr()
    values = outputs | dict(zip(kept, new.results))
    replace(call, [values[result] for result in call.results])
