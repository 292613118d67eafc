"""Runs the definitions of a function's onnx ops, in order."""

from xdsl.dialects.builtin import ModuleOp, TensorType
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Block, Operation, SSAValue

from glow.dialects import shaped
from glow.dialects.attributes import get
from glow.dialects.emitter import Emitter
from glow.dialects.index import Dim
from glow.dialects.locations import describe, located
from glow.dialects.module import find_entry, functions, interface_of, read_interface, write_interface
from glow.dialects.onnx.ops import NONE, OPSET_ATTRIBUTE, ConstantOp, NoValueOp, OnnxOp, YieldOp
from glow.dialects.rewriting import blocks_in, erase_dead_ops, ops_in, replace, retype, update_signature
from glow.dialects.shapes import shape_of
from glow.dialects.types import compatible, dtype_of, element_type, signless_type, sizes, tensor_type
from glow.dialects.weights import constant_attribute, retyped
from glow.lowering.onnx_to_linalg.precision import in_working_precision
from glow.lowering.onnx_to_linalg.registry import definitions
from glow.lowering.onnx_to_linalg.site import Site, building_at
from glow.lowering.onnx_to_linalg.tensor import Tensor
from glow.support.errors import GlowError, IRError, UnsupportedError

NODES_SHOWN = 3
"""How many nodes an error names for each unsupported operator."""


def is_onnx(op: Operation) -> bool:
    return op.name.startswith("onnx.")


def is_supported(op: Operation) -> bool:
    if isinstance(op, OnnxOp):
        return op.operator in definitions()
    return isinstance(op, ConstantOp | NoValueOp | YieldOp)


def require_supported(module: ModuleOp) -> None:
    """Refuses a module with operators that have no definition, naming them all."""
    nodes: dict[str, list[str]] = {}
    for op in ops_in(module):
        if is_onnx(op) and not is_supported(op):
            name = op.operator if isinstance(op, OnnxOp) else op.name
            nodes.setdefault(name, []).append(describe(op.location))
    lines = [
        f"  {name}: {', '.join(places[:NODES_SHOWN])}"
        + (f" and {len(places) - NODES_SHOWN} more" if len(places) > NODES_SHOWN else "")
        for name, places in nodes.items()
    ]
    if lines:
        raise UnsupportedError("\n".join([f"unsupported operator{'s' if len(lines) > 1 else ''}:", *lines]))


class GraphLowering:
    """Emits linalg for onnx ops, and remembers the tensor that each of their results became."""

    def __init__(self, function: FuncOp, emit: Emitter) -> None:
        self.site = Site(emit)
        self.tensors: dict[SSAValue, Tensor] = {}
        self._share_symbols(function)

    def _share_symbols(self, function: FuncOp) -> None:
        """Sizes of the inputs that have the same symbolic name become the same `Dim`."""
        module = function.parent_op()
        if not isinstance(module, ModuleOp) or find_entry(module) is not function:
            return
        interface = read_interface(module)
        symbols: dict[str, Dim] = {}
        for argument, info in zip(function.args, interface.inputs if interface else ()):
            if isinstance(argument.type, TensorType) and len(info.shape) == len(sizes(argument.type)):
                shape = tuple(
                    symbols.setdefault(extent, dim) if isinstance(extent, str) and not isinstance(dim, int) else dim
                    for extent, dim in zip(info.shape, shape_of(argument))
                )
                self.tensors[argument] = Tensor(argument, shape, dtype_of(element_type(argument.type)))

    def lower(self, op: OnnxOp) -> list[Tensor]:
        """The results of an op. Those at the end that nothing uses may be missing."""
        self.site.outer.location = op.location
        try:
            with building_at(self.site):
                inputs = [None if operand.type == NONE else self.tensor(operand) for operand in op.operands]
                results = in_working_precision(op, inputs, definitions()[op.operator])
            if any(result.first_use for result in op.results[len(results) :]):
                raise UnsupportedError(f"is not supported with more than {len(results)} of its outputs")
        except GlowError as error:
            raise type(error)(located(op, str(error))) from None
        self.tensors.update(zip(op.results, results))
        return results

    def tensor(self, value: SSAValue) -> Tensor:
        """What a value became. Constants and arguments are brought to signless types on first use."""
        if not isinstance(value.type, TensorType) and value not in self.tensors:
            raise UnsupportedError(f"needs the rank of its operands, and one is a {value.type}")
        known = self.tensors.get(value) or Tensor(value, shape_of(value), dtype_of(element_type(value.type)))
        type, emit = tensor_type(known.shape, signless_type(known.dtype)), self.site.outer
        if known.value is value and (elements := constant_attribute(value)) is not None:
            known = Tensor(
                emit.value("arith.constant", (), type, value=retyped(elements, type)), known.shape, known.dtype
            )
        elif known.value.type != type:
            signless = emit.value("builtin.unrealized_conversion_cast", [known.value], type)
            known = Tensor(signless, known.shape, known.dtype)
        self.tensors[value] = known
        return known


def convert_module(module: ModuleOp) -> None:
    """Replaces every onnx op, and makes every tensor's integers signless."""
    require_supported(module)
    if find_entry(module) is not None:
        # The signature is about to forget which integers are unsigned.
        write_interface(module, interface_of(module))
    called = {get(op, "callee") for op in ops_in(module) if op.name == "func.call"}
    for function in functions(module):
        if any(map(is_onnx, ops_in(function))) or any(
            _signless(type) != type for type in function.function_type.inputs
        ):
            _convert_function(function, keeps_signature=function.sym_name.data in called)
    module.attributes.pop(OPSET_ATTRIBUTE, None)


def _convert_function(function: FuncOp, keeps_signature: bool) -> None:
    for block in blocks_in(function):
        if block.first_op is not None and any(map(is_onnx, block.ops)):
            _convert_block(function, block, keeps_signature)
    for block in blocks_in(function):
        for value in (*block.args, *(result for op in block.ops for result in op.results)):
            retype(value, _signless(value.type))
    for op in ops_in(function):
        if op.name == "builtin.unrealized_conversion_cast" and op.operand_types == op.result_types:
            replace(op, op.operands)
    erase_dead_ops(function)
    update_signature(function)


def _convert_block(function: FuncOp, block: Block, keeps_signature: bool) -> None:
    """The onnx ops are left without users."""
    ops = list(block.ops)
    emit = Emitter.at(ops[0])
    graph = GraphLowering(function, emit)
    for op in filter(is_onnx, ops):
        emit.move_to(op)
        if isinstance(op, OnnxOp):
            graph.lower(op)
        for result in op.results:
            for use in [use for use in result.uses if not (is_onnx(use.operation) and use.operation.parent is block)]:
                if result.type == NONE:
                    continue
                value = graph.tensor(result).value
                if keeps_signature or use.operation.name != "func.return" or len(function.body.blocks) > 1:
                    if isinstance(result.type, TensorType) and not compatible(value.type, _signless(result.type)):
                        raise IRError(located(op, f"gives a {value.type}, not the declared {result.type}"))
                    value = shaped.cast(emit, value, _signless(result.type))
                if is_onnx(use.operation) and value.type != result.type:
                    value = emit.value("builtin.unrealized_conversion_cast", [value], result.type)
                use.operation.operands[use.index] = value


def _signless(type: Attribute) -> Attribute:
    if not isinstance(type, TensorType) or not str(element_type(type)).startswith(("ui", "si")):
        return type
    return tensor_type(sizes(type), signless_type(dtype_of(element_type(type))))
