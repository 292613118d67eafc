import itertools
from dataclasses import dataclass

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, UnitAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, OpResult, SSAValue
from xdsl.passes import ModulePass

from glow.analysis.transfers import READ, WRITE
from glow.dialects.emitter import Emitter
from glow.dialects.module import functions
from glow.dialects.rewriting import erase_dead_ops, ops_in, replace
from glow.dialects.shapes import loop_arguments, loop_inits, producer
from glow.dialects.types import element_type, is_float, static_sizes
from glow.dialects.weights import constant_array
from glow.lowering.vector_to_amx.operands import Matrix, factors_of, tile_type
from glow.targets.matrix_tiles import TILE_ROWS
from glow.transforms.editing import add_carried, drop_result, terminator_of

Tiles = dict[tuple[int, int], SSAValue]
"""By row and column."""


@dataclass(frozen=True)
class ConvertVectorToAmx(ModulePass):
    """Runs contractions of whole tiles of bf16 or 8-bit integers on the matrix unit, which takes denormals as zero.

    The sums must have 16 or 32 rows and columns. They start as zeros or as a read, pass through contractions and
    `scf.for` loops, have no other users on the way, and are written to memory. Each factor is a read without a mask,
    in the layout of the instruction, after which nothing is stored. It is loaded at its contraction, unless
    the contraction before had it too, so that the eight registers suffice. Any other contraction stays.

        %0 = vector.contract ... %a, %b, %sums : vector<16x16x2xbf16>, vector<16x16x2xbf16> into vector<16x16xf32>
    becomes
        %x = amx.tile_load ... into !amx.tile<16x32xbf16>
        %y = amx.tile_load ... into !amx.tile<16x32xbf16>
        %0 = amx.tile_mulf %x, %y, %sums : ..., !amx.tile<16x16xf32>
    """

    name = "convert-vector-to-amx"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        for function in functions(op):
            self._convert(function)

    def _convert(self, function: FuncOp) -> None:
        for write in [op for op in ops_in(function) if op.name == WRITE]:
            steps: list[OpResult] = []
            start = _traced(write.operands[0], steps)
            has_products = any(step.op.name == "vector.contract" for step in steps)
            if has_products and (matrix := Matrix.of(write)) is not None and _can_start(start):
                emit = Emitter.at(write)
                for (row, column), tile in _Converter(start).tiles_of(write.operands[0], write).items():
                    matrix.store(emit, row, column, tile)
                replace(write)
                _erase(steps, start)
                erase_dead_ops(function)


def _traced(sums: SSAValue, steps: list[OpResult]) -> SSAValue:
    """Follows the sums back as far as tiles can hold them, and notes the results on the way."""
    if not isinstance(sums, OpResult) or not sums.has_one_use():
        return sums
    op = sums.op
    if factors_of(op) is not None:
        steps.append(sums)
        return _traced(op.operands[2], steps)
    if op.name == "scf.for":
        inner: list[OpResult] = []
        argument = loop_arguments(op)[sums.index]
        if _traced(terminator_of(op).operands[sums.index], inner) is argument and argument.has_one_use():
            steps += [*inner, sums]
            return _traced(loop_inits(op)[sums.index], steps)
    return sums


def _can_start(sums: SSAValue) -> bool:
    """As zeros, or as a read."""
    array = constant_array(sums)
    return Matrix.of(producer(sums, READ)) is not None if array is None else not any(array.tobytes())


def _erase(steps: list[OpResult], start: SSAValue) -> None:
    for step in steps:
        step.replace_all_uses_with(start)
        if step.op.name == "scf.for":
            drop_result(step.op, step.index)
        else:
            replace(step.op)


class _Converter:
    def __init__(self, start: SSAValue) -> None:
        rows, columns = (range(size // TILE_ROWS) for size in static_sizes(start.type))
        self.places, self.type = list(itertools.product(rows, columns)), tile_type(element_type(start.type))
        self.carried: dict[SSAValue, Tiles] = {}
        self.loaded: dict[tuple[int, Operation], list[SSAValue]] = {}
        """The tiles of the last contraction's factors: by their side and their read."""

    def tiles_of(self, sums: SSAValue, user: Operation) -> Tiles:
        if sums in self.carried:
            return self.carried[sums]
        assert isinstance(sums, OpResult)
        if sums.op.name == "vector.contract":
            return self._products(sums.op)
        if sums.op.name == "scf.for":
            return self._through_loop(sums.op, sums.index)
        if (matrix := Matrix.of(sums.op)) is not None:
            return {place: matrix.load(Emitter.at(sums.op), *place) for place in self.places}
        # LLVM would copy one tile of zeros to the others through memory.
        return {place: Emitter.at(user).value("amx.tile_zero", (), self.type) for place in self.places}

    def _through_loop(self, loop: Operation, position: int) -> Tiles:
        argument, terminator = loop_arguments(loop)[position], terminator_of(loop)
        first = self.tiles_of(loop_inits(loop)[position], loop)
        added = {place: add_carried(loop, tile) for place, tile in first.items()}
        self.carried[argument], self.loaded = {place: own for place, (own, _) in added.items()}, {}
        for place, tile in self.tiles_of(terminator.operands[position], terminator).items():
            terminator.operands[added[place][1].index] = tile
        self.loaded = {}
        return {place: result for place, (_, result) in added.items()}

    def _products(self, contraction: Operation) -> Tiles:
        totals = dict(self.tiles_of(contraction.operands[2], contraction))
        emit, factors = Emitter.at(contraction), factors_of(contraction)
        assert factors is not None
        name = "amx.tile_mulf" if is_float(self.type.element) else "amx.tile_muli"
        signs = {key: UnitAttr() for key, factor in zip(("isZextLhs", "isZextRhs"), factors) if factor.is_unsigned}
        # Loading both tiles of a factor at once makes LLVM give them two registers, and leaves it no reason to spill.
        earlier, self.loaded = self.loaded, {}
        for side, factor in enumerate(factors):
            key, places = (side, factor.matrix.transfer.op), [x for x in self.places if x[1 - side] == 0]
            self.loaded[key] = earlier.get(key) or [factor.matrix.load(emit, *place) for place in places]
        data, weights = self.loaded.values()
        for (row, column), total in totals.items():
            totals[row, column] = emit.value(name, [data[row], weights[column], total], self.type, **signs)
        return totals
