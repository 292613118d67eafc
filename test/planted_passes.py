"""A plugin of passes that each have one bug which the verifier cannot see. Many leave the outputs as they were."""

from xdsl.dialects.builtin import ArrayAttr
from xdsl.dialects.linalg.attrs import IteratorTypeAttr
from xdsl.ir import Block, Dialect
from xdsl.irdl import IRDLOperation, irdl_op_definition, operand_def, result_def
from xdsl.passes import ModulePass

from glow.dialects import shaped
from glow.dialects.affine import to_map
from glow.dialects.attributes import get, int_array, integer, to_attribute
from glow.dialects.emitter import Emitter, segment_sizes
from glow.dialects.index import symbol
from glow.dialects.module import entry_function
from glow.dialects.rewriting import replace, users
from glow.dialects.shapes import constant_int, dim_of, producer
from glow.dialects.structured import Structured
from glow.dialects.types import F32, I1, INDEX, is_float, static_sizes, vector_type
from glow.operators.meanings import evaluates


def bug(edit):
    """Makes a pass of a function, under its name."""
    members = {"name": edit.__name__.replace("_", "-"), "__module__": __name__}
    return type(ModulePass)(edit.__name__, (ModulePass,), members | {"apply": lambda self, ctx, module: edit(module)})


def every(module, name):
    found = [op for op in module.walk() if op.name == name]
    assert found, f"there is no {name} to break"
    return found


def first(module, name):
    return every(module, name)[0]


def contraction(module):
    return next(op for op in filter(None, map(Structured.of, module.walk())) if op.is_contraction)


@irdl_op_definition
class TwiceOp(IRDLOperation):
    name = "planted.twice"
    input = operand_def()
    result = result_def()


@evaluates(TwiceOp)
def twice(x):
    return 2 * x


Planted = Dialect("planted", [TwiceOp])


# The onnx stage


@bug
def lower_twice_to_square(module):
    op = first(module, "planted.twice")
    replace(op, [Emitter.at(op).value("onnx.Mul", [op.input, op.input], op.result.type)])


@bug
def commute_subtraction(module):
    op = first(module, "onnx.Sub")
    op.operands = list(op.operands)[::-1]


@bug
def drop_relu(module):
    op = first(module, "onnx.Relu")
    replace(op, op.operands)


@bug
def move_padding(module):
    op = first(module, "onnx.Conv")
    (op.properties if "pads" in op.properties else op.attributes)["pads"] = to_attribute([2, 2, 0, 0])


# The linalg stage


@bug
def drop_tensor_fill(module):
    fill = contraction(module).output.value.owner
    replace(fill, fill.operands[-1:])


@bug
def mark_reduction_parallel(module):
    op = contraction(module)
    op.op.properties["iterator_types"] = ArrayAttr([IteratorTypeAttr.parallel()] * len(op.is_reduction))


@bug
def transpose_weights_map(module):
    op = contraction(module)
    maps = list(op.op.properties["indexing_maps"])
    maps[1] = to_map(len(op.is_reduction), op.inputs[1].subscripts[::-1])
    op.op.properties["indexing_maps"] = ArrayAttr(maps)


@bug
def read_row_before_first(module):
    """Adds 0 times an element that is not there."""
    op, array = first(module, "arith.subf"), entry_function(module).args[0]
    emit = Emitter.at(op)
    row = emit.value("linalg.index", (), INDEX, dim=integer(0))
    element = emit.value("tensor.extract", [array, *emit.indices([symbol(row) - 1, 0])], F32)
    op.operands[0] = emit.pure(
        "arith.addf", [op.operands[0], emit.pure("arith.mulf", [element, emit.constant(0, F32)])]
    )


# The memref stage


@bug
def round_trip_count_up(module):
    op = next(op for op in every(module, "scf.for") if op.parent_op().name != "scf.for")
    op.operands[1] = Emitter.at(op).index(dim_of(op.operands[1]) + 1)


@bug
def drop_border_fill(module):
    replace(every(module, "linalg.fill")[-1])


@bug
def release_early(module):
    buffer = first(module, "memref.alloc").results[0]
    last = [op for op in module.walk() if op in users(buffer)][-1]
    Emitter.at(last).op("memref.dealloc", [buffer])


@bug
def release_twice(module):
    buffer = first(module, "memref.alloc").results[0]
    for _ in range(2):
        Emitter.at(buffer.owner.parent.last_op).op("memref.dealloc", [buffer])


@bug
def allocate_too_little(module):
    op = first(module, "memref.alloc")
    emit, (rows, columns) = Emitter.at(op), static_sizes(op.results[0].type)
    replace(op, [shaped.reinterpret(emit, shaped.allocate(emit, [rows * columns - 1], F32), [rows, columns])])


@bug
def reuse_input(module):
    function = entry_function(module)
    emit = Emitter.at(function.body.block.last_op)
    emit.op("memref.store", [emit.constant(0, F32), function.args[0], *emit.indices([2, 3])])


@bug
def share_scratch(module):
    """Each iteration passes its counter through one buffer."""
    op = first(module, "scf.forall")
    body = op.regions[0].block
    scratch, emit = shaped.allocate(Emitter.at(op), [], INDEX), Emitter.at(body.first_op)
    loaded = emit.value("memref.load", [scratch], INDEX)
    body.args[0].replace_all_uses_with(loaded)
    Emitter.at(loaded.owner).op("memref.store", [body.args[0], scratch])


# The vector stage


def _sum_loop(module):
    return first(module, "arith.mulf").parent_op()


def _move_body(source, target):
    block = source.regions[0].block
    block.args[0].replace_all_uses_with(target.args[0])
    for op in list(block.ops)[:-1]:
        op.detach()
        target.insert_op_before(op, target.last_op)
    replace(source)


@bug
def sum_in_forall(module):
    op = _sum_loop(module)
    _move_body(op, Emitter.at(op).open_forall([dim_of(op.operands[1])])[0].regions[0].block)


@bug
def sum_in_parallel(module):
    op, body = _sum_loop(module), Block(arg_types=[INDEX])
    Emitter(body).op("scf.reduce")
    Emitter.at(op).op("scf.parallel", op.operands, (), body, operandSegmentSizes=segment_sizes(1, 1, 1, 0))
    _move_body(op, body)


def _width(value):
    return static_sizes(value.type)[0]


def _lanes(emit, vector, positions):
    return emit.value("vector.shuffle", [vector, vector], vector_type(len(positions), F32), mask=int_array(positions))


@bug
def widen_loads(module):
    for op in every(module, "vector.load"):
        emit, width = Emitter.at(op), _width(op.results[0])
        replace(op, [_lanes(emit, emit.value("vector.load", op.operands, vector_type(2 * width, F32)), range(width))])


@bug
def mask_one_lane_too_many(module):
    op = every(module, "vector.store")[-1]
    emit, width = Emitter.at(op), _width(op.operands[0])
    mask = emit.value("vector.create_mask", [emit.index(width + 1)], vector_type(2 * width, I1))
    emit.op("vector.maskedstore", [*op.operands[1:], mask, _lanes(emit, op.operands[0], range(2 * width))])
    replace(op)


@bug
def gather_from_before(module):
    op = first(module, "vector.load")
    emit, width = Emitter.at(op), _width(op.results[0]) + 1
    steps = emit.value("vector.step", (), vector_type(width, INDEX))
    offsets = emit.pure("arith.subi", [steps, emit.constant(1, steps.type)])
    operands = [
        *op.operands,
        offsets,
        emit.constant(1, vector_type(width, I1)),
        emit.constant(0, vector_type(width, F32)),
    ]
    replace(op, [_lanes(emit, emit.value("vector.gather", operands, vector_type(width, F32)), range(1, width))])


@bug
def skip_a_store(module):
    replace(every(module, "vector.store")[-1])


@bug
def overlap_in_arena(module):
    for op in every(module, "memref.view"):
        op.operands[1] = Emitter.at(op).index(0)


# The llvm stage


@bug
def swap_branches_of_select(module):
    op = next(op for op in every(module, "llvm.select") if is_float(op.results[0].type))
    op.operands = [op.operands[0], op.operands[2], op.operands[1]]


@bug
def drop_store_of_zero(module):
    stores = every(module, "llvm.store")
    replace(next(x for x in stores if x.operands[0].type == F32 and producer(x.operands[0], "llvm.mlir.constant")))


@bug
def compare_inclusively(module):
    slt, sle = 2, 3
    tests = [op for op in every(module, "llvm.icmp") if get(op, "predicate") == slt and constant_int(op.operands[1])]
    tests[-1].properties["predicate"] = integer(sle)


@bug
def start_tasks_at_zero(module):
    task = next(op for op in module.ops if get(op, "sym_name").endswith("_task"))
    block = task.body.blocks[0]
    zero = Emitter.at(block.first_op).value("llvm.mlir.constant", (), block.args[2].type, value=integer(0))
    block.args[2].replace_all_uses_with(zero)
