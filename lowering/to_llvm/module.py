"""Converts a module: lays out its globals, converts each function, and adds the entry point."""

import re
from collections.abc import Callable, Iterator

from xdsl.dialects import llvm
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, Region

from glow.dialects.attributes import get, to_attribute
from glow.dialects.locations import located
from glow.dialects.module import (
    GENERATOR_ATTRIBUTE,
    MEMORY_ATTRIBUTE,
    SCRATCH_ATTRIBUTE,
    find_entry,
    functions,
    generator_of,
    interface_of,
    is_kernel,
    machine_of,
    write_interface,
)
from glow.dialects.rewriting import SymbolNames, erase_dead_ops
from glow.dialects.types import I64, byte_size, is_tensor, memref_type
from glow.dialects.weights import Elements
from glow.lowering.to_llvm import amx_ops, control_ops, memref_ops, unranked_ops, vector_ops
from glow.lowering.to_llvm.checkpoints import checkpoints_of
from glow.lowering.to_llvm.converter import MEMORIES, Converter, Place, Program, flat_types, result_type
from glow.lowering.to_llvm.entry import add_entry_point
from glow.lowering.to_llvm.flatten import flatten
from glow.lowering.to_llvm.instructions import POINTER, LlvmEmitter
from glow.lowering.to_llvm.missing_instructions import expand_intrinsics, missing_intrinsics
from glow.lowering.to_llvm.narrow_indices import narrow_indices
from glow.lowering.to_llvm.splitting import split_function
from glow.support.errors import IRError, UnsupportedError
from glow.targets.abi import ENTRY_SYMBOL, GeneratorField

__all__ = ["amx_ops", "control_ops", "convert_to_llvm", "memref_ops", "unranked_ops", "vector_ops"]

GENERATOR_TYPE = memref_type([len(GeneratorField)], I64)
_FAILING_OPS = ("cf.assert", "memref.alloc", "memref.alloca", "memref.cast")


def convert_to_llvm(module: ModuleOp) -> None:
    old = [op for op in module.ops if not op.name.startswith("llvm.")]
    if not old:
        return
    for op in old:
        if op.name not in ("func.func", "memref.global"):
            raise UnsupportedError(located(op, "cannot be lowered to LLVM outside a function"))
    if any(get(op, "sym_name") == ENTRY_SYMBOL for op in module.ops):
        raise IRError(
            f"the module has an entry point @{ENTRY_SYMBOL} already, so all of it must be in the llvm dialect"
        )
    machine, names = machine_of(module), SymbolNames(module)
    kernels = {get(op, "sym_name"): op for op in old if is_kernel(op)}
    symbols = {function.sym_name.data: function.sym_name.data for function in functions(module)}
    symbols |= {name: names.new(kernel_symbol(name)) for name in kernels}
    apart = {name for name, kernel in kernels.items() if not kernel.regions[0].blocks}
    # Without an operating system, there is nothing that could stop a run.
    checkpoints = _checkpoints(module) if machine.has_threads else {}
    bodiless = {op.sym_name.data: op for op in old if isinstance(op, FuncOp) and not op.body.blocks}
    declared = {name: function for name, function in bodiless.items() if name not in apart}

    def may_fail(op: Operation) -> bool:
        return op.name in _FAILING_OPS or op in checkpoints or (op.name == "func.call" and get(op, "callee") in apart)

    failing = apart | _functions_reaching(module, may_fail)
    atomic = _functions_reaching(module, lambda op: op.name == "memref.generic_atomic_rmw")
    places = _lay_out_globals(module)
    program = Program(machine, names, places, symbols, declared, failing, atomic, checkpoints, apart)
    program.scratch_bytes = get(module, MEMORY_ATTRIBUTE)["scratch"]
    for op in old:
        if isinstance(op, FuncOp) and op.sym_name.data not in apart:
            _convert_function(program, op)
    if (entry := find_entry(module)) is not None:
        generator = program.globals.get(generator_of(module) or "")
        write_interface(module, add_entry_point(program, entry, interface_of(module), generator))
    for op in old:
        op.detach()
    for function in _definitions(program):
        expand_intrinsics(function, missing_intrinsics(machine))
        if machine.pointer_bytes == 4:
            narrow_indices(function)
        split_function(program, function)
    for function in _definitions(program):
        flatten(function)
    module.body.block.add_ops(program.ops)
    erase_dead_ops(module)
    module.body.block.add_ops(list(declarations(module)))


def kernel_symbol(name: str) -> str:
    """A kernel has the name of a node, which may be any text, and that of a C function too."""
    return "kernel." + re.sub(r"[^\w./-]", "_", name, flags=re.ASCII)


def _definitions(program: Program) -> list[llvm.FuncOp]:
    return [op for op in program.ops if isinstance(op, llvm.FuncOp) and op.body.blocks]


def _lay_out_globals(module: ModuleOp) -> dict[str, Place]:
    """Globals become offsets from pointers that the host passes in. The module's `glow.memory` says what goes there."""
    places: dict[str, Place] = {}
    ends, alignment = dict.fromkeys(MEMORIES, 0), machine_of(module).alignment
    contents: list[dict[str, object]] = []
    generator: dict[str, int] = {}
    for op in (op for op in module.ops if op.name == "memref.global"):
        memory = (
            "scratch" if SCRATCH_ATTRIBUTE in op.attributes else "constants" if "constant" in op.properties else "state"
        )
        type, value = op.properties["type"], op.properties.get("initial_value")
        places[get(op, "sym_name")] = Place(memory, ends[memory], type)
        if GENERATOR_ATTRIBUTE in op.attributes:
            if generator or memory != "state" or type != GENERATOR_TYPE:
                raise IRError(
                    located(op, f"cannot be the {GENERATOR_ATTRIBUTE}, which is one variable {GENERATOR_TYPE}")
                )
            generator = {"generator": ends[memory]}
        if isinstance(value, Elements) and memory != "scratch":
            contents.append({"memory": memory, "offset": ends[memory], "value": value})
        ends[memory] += byte_size(type) + -byte_size(type) % alignment
    module.attributes[MEMORY_ATTRIBUTE] = to_attribute({**ends, **generator, "contents": contents})
    return places


def _checkpoints(module: ModuleOp) -> dict[Operation, int]:
    return {op: period for function in functions(module) for op, period in checkpoints_of(function).items()}


def _functions_reaching(module: ModuleOp, is_wanted: Callable[[Operation], bool]) -> set[str]:
    """Those that hold such an op, themselves or through a callee."""
    callees: dict[str, set[str]] = {}
    found: set[str] = set()
    for function in functions(module):
        name, ops = function.sym_name.data, list(function.walk())
        callees[name] = {get(op, "callee") for op in ops if op.name == "func.call"}
        if any(map(is_wanted, ops)):
            found.add(name)
    while more := {name for name, called in callees.items() if called & found} - found:
        found |= more
    return found


def _convert_function(program: Program, function: FuncOp) -> None:
    name, inputs, outputs = function.sym_name.data, function.function_type.inputs, function.function_type.outputs
    if any(map(is_tensor, (*inputs, *outputs))):
        raise IRError(located(function, "is not ready for LLVM; run glow-to-vector first"))
    if not function.body.blocks:
        return
    hidden, first = 1 + len(MEMORIES), function.body.blocks[0]
    entry = LlvmEmitter(Block(arg_types=[*[POINTER] * hidden, *flat_types(inputs)]), function.location)
    to = Converter(program, name, entry, entry.block.args[0], entry.block.args[1:hidden])
    to.blocks.update((block, Block(arg_types=flat_types(block.arg_types))) for block in function.body.blocks)
    to.blocks[first] = entry.block
    for block in _in_dominance_order(first):
        to.bind(block.args, to.blocks[block].args[hidden if block is first else 0 :])
        emit = entry if block is first else LlvmEmitter(to.blocks[block])
        to.convert(emit, block.ops)
        # Stack slots that later blocks ask for go before the first block's terminator.
        entry.before = entry.block.last_op
    body = Region([block for block in to.blocks.values() if block.first_op is not None])
    converted = program.add_function(program.symbols[name], entry.block.arg_types, result_type(outputs), body)
    converted.location = function.location


def _in_dominance_order(first: Block) -> list[Block]:
    """The reachable blocks, breadth first, which puts each after those that dominate it."""
    order = [first]
    for block in order:
        assert block.last_op is not None
        order.extend(successor for successor in dict.fromkeys(block.last_op.successors) if successor not in order)
    return order


def declarations(module: ModuleOp) -> Iterator[Operation]:
    """For the functions of the C library and of the host that the code calls."""
    known = {get(op, "sym_name") for op in module.ops}
    for call in module.walk():
        if call.name == "llvm.call" and (name := get(call, "callee")) is not None and name not in known:
            known.add(name)
            type = llvm.LLVMFunctionType(call.operand_types, call.result_types[0] if call.results else None)
            yield llvm.FuncOp(name, type, linkage=llvm.LinkageAttr("external"))
