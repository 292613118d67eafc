from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Block, Operation, OpResult, Region, SSAValue
from xdsl.passes import ModulePass
from xdsl.rewriter import Rewriter

from glow.backend import (
    Access,
    Structured,
    UnsupportedError,
    declare_interface,
    element_dtype,
    elements_attribute,
    entry_function,
    evaluate_constant,
    get,
    located,
    static_shape,
    to_attribute,
)
from glow_systolic.dialect import LAYOUT_ATTRIBUTE, DataOp, InstructionOp, RequantizeOp
from glow_systolic.isa import Instruction, Move
from glow_systolic.products import Product, Scaling, View, instructions_of
from glow_systolic.simulator import SCALING, Array
from glow_systolic.tiling import aligned


@dataclass(frozen=True)
class ConvertLinalgToSystolic(ModulePass):
    """Lays the tensors out in DRAM, and turns each contraction of widened 8-bit tensors into instructions.

    The tiles fit `scratchpad`, with two copies of each buffer if `overlap` is on. Widening the data and taking off its
    zero point is left to the array, and padding to the DMA engine. Any other op is an error.

        %y = linalg.generic ins(%wide_x, %wide_w) outs(%zeros) { muli, addi }
    becomes, for each tile,
        systolic.load ...
        systolic.load ...
        systolic.multiply ...
        systolic.store ...
    """

    name = "convert-linalg-to-systolic"

    scratchpad: int = 128 * 1024
    overlap: bool = True

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        if LAYOUT_ATTRIBUTE in op.attributes:
            return
        declare_interface(op)
        function, lowering = entry_function(op), _Lowering(self)
        for argument in function.args:
            lowering.views[argument] = lowering.allocate(static_shape(argument), element_dtype(argument).itemsize)
        inputs = [lowering.views[argument].address for argument in function.args]
        *ops, terminator = function.body.block.ops
        # In order, so that a long chain of layers does not become a deep recursion.
        for value in (*(x.codes for x in ops if isinstance(x, RequantizeOp)), *terminator.operands):
            if lowering.view(value).codes is not None:
                raise _unsupported(value)
        outputs = [lowering.view(value).address for value in terminator.operands]
        op.attributes[LAYOUT_ATTRIBUTE] = to_attribute({"inputs": inputs, "outputs": outputs, "bytes": lowering.end})
        lowering.block.add_op(ReturnOp())
        Rewriter.replace_op(function, FuncOp(function.sym_name.data, ((), ()), Region(lowering.block)))


class _Lowering:
    def __init__(self, options: ConvertLinalgToSystolic) -> None:
        self.options, self.block, self.end = options, Block(), 0
        self.views: dict[SSAValue, View] = {}

    def allocate(self, shape: Sequence[int], width: int) -> View:
        view = View.packed(self.end, shape, width)
        self.end += aligned(width * int(np.prod(shape)))
        return view

    def constant(self, array: Array) -> View:
        view, data = self.allocate(array.shape, array.itemsize), np.frombuffer(array.tobytes(), np.int8)
        self.block.add_op(DataOp(properties={"address": to_attribute(view.address), "value": elements_attribute(data)}))
        return view

    def emit(self, instructions: Sequence[Instruction], origin: Operation) -> None:
        for op in map(InstructionOp.of, instructions):
            op.location = origin.location
            self.block.add_op(op)

    def view(self, value: SSAValue) -> View:
        """Where a tensor is. The first call emits what computes it."""
        if value not in self.views:
            assert isinstance(value, OpResult)
            op, structured = value.op, Structured.of(value.op)
            if isinstance(op, RequantizeOp):
                self.views[value] = self._product(op.sums, op)
            elif structured is not None and _multiplies_int32(structured):
                self.views[value] = self._product(value, None)
            elif structured is not None and len(structured.inputs) == 1 and structured.is_elementwise:
                self.views[value] = self._widened(structured)
            elif op.name == "tensor.pad":
                self.views[value] = self._padded(op)
            elif op.name == "tensor.extract_slice" and not op.operands[1:] and set(get(op, "static_strides")) == {1}:
                self.views[value] = self.view(op.operands[0]).window(get(op, "static_offsets"), static_shape(value))
            else:
                raise _unsupported(value)
        return self.views[value]

    def _widened(self, op: Structured) -> View:
        """It takes no instruction: the view only notes how the array is to read the codes."""
        (source,), (result,), zero = op.inputs, op.yielded, np.zeros((), np.int32)
        if isinstance(result, OpResult) and result.op.name == "arith.subi":
            result, subtracted = result.op.operands
            zero = _constant(subtracted)
        widening = result.op if isinstance(result, OpResult) and result.op.operands[:] == op.body.args[:1] else None
        is_plain = source.subscripts == op.output.subscripts and element_dtype(source.value).itemsize == 1
        if widening is None or widening.name not in ("arith.extsi", "arith.extui") or not is_plain:
            raise _unsupported(op.op.results[0])
        return self.view(source.value).as_codes(int(zero), widening.name == "arith.extsi")

    def _padded(self, op: Operation) -> View:
        source, filler = self.view(op.operands[0]), op.regions[0].block.last_op
        if source.codes is None or filler is None or _constant(filler.operands[0]) != 0 or op.operands[1:]:
            raise _unsupported(op.results[0])
        # The padding stands for 0, so it holds the zero point.
        zero = self.constant(np.array(source.codes[0]).astype(np.uint8))
        padded = self.allocate(static_shape(op.results[0]), 1)
        inner, size = padded.window(get(op, "static_low"), source.shape), int(np.prod(padded.shape))
        fill = Move(padded.address, zero.address, (size,), (1,), (0,))
        self.emit([fill, Move(inner.address, source.address, source.shape, inner.strides, source.strides)], op)
        return padded.as_codes(*source.codes)

    def _product(self, sums: SSAValue, requantize: RequantizeOp | None) -> View:
        op = Structured.of(sums.owner)
        if op is None or not _multiplies_int32(op) or _constant(op.output.value).any():
            raise _unsupported(sums)
        data, wide = self.view(op.inputs[0].value), _constant(op.inputs[1].value)
        if data.codes is None or not np.array_equal(wide, wide.astype(np.int8)):
            raise UnsupportedError(located(op.op, "must multiply 8-bit data by constant weights that fit int8"))
        weights, scaling = self.constant(wide.astype(np.int8)), None
        result = self.allocate(static_shape(sums), 4 if requantize is None else 1)
        if requantize is not None:
            table = np.rec.fromarrays([_constant(requantize.bias), _constant(requantize.multiplier)], SCALING)
            channel = Access(sums, (op.output.subscripts[get(requantize, "axis")],))
            rows = self.constant(table).along_loops(op, channel)
            scaling = Scaling(rows, get(requantize, "zero"), get(requantize, "signed"))
        views = (view.along_loops(op, access) for view, access in zip((data, weights, result), (*op.inputs, op.output)))
        product = Product(op, *views, scaling)  # type: ignore[call-arg, arg-type]
        self.emit(instructions_of(product, self.options.scratchpad, 2 if self.options.overlap else 1), op.op)
        return result


def _multiplies_int32(op: Structured) -> bool:
    """Whether its body is `sum + a * b`. A sum of one term has no reduction loop."""
    if [inner.name for inner in op.body.ops] != ["arith.muli", "arith.addi", "linalg.yield"] or len(op.inputs) != 2:
        return False
    (multiply, add, _), (a, b, total) = op.body.ops, op.body.args
    is_wired = {*multiply.operands} == {a, b} and {*add.operands} == {total, *multiply.results}
    return is_wired and op.is_regular and op.yielded[0] is add.results[0] and element_dtype(total) == np.int32


def _constant(value: SSAValue) -> Array:
    if (array := evaluate_constant(value)) is None:
        raise _unsupported(value, "must give a constant for the systolic chip")
    return array


def _unsupported(value: SSAValue, problem: str = "has no instruction on the systolic chip") -> UnsupportedError:
    op = value.op if isinstance(value, OpResult) else value.owner.parent_op()
    assert op is not None
    return UnsupportedError(located(op, problem))
