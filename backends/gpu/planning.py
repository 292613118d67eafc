"""Reads the launch plan off the host's part of a module, by following its calls."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, takewhile

import numpy as np
from xdsl.dialects.builtin import DenseResourceAttr, ModuleOp, ShapedType
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue

from glow.analysis.addresses import address_of
from glow.analysis.aliasing import VIEWS
from glow.backends.gpu.host_steps import Steps, host_operation
from glow.dialects.attributes import get
from glow.dialects.emitter import Emitter
from glow.dialects.extensions.gpu import FuncOp, LaunchFuncOp, kernels_of
from glow.dialects.gpu_schedule import TRAFFIC_ATTRIBUTE, gpu_of
from glow.dialects.index import Dim, bounds, symbol
from glow.dialects.locations import describe, located
from glow.dialects.module import (
    OUTPUT_ATTRIBUTE,
    SCRATCH_ATTRIBUTE,
    argument_attributes,
    entry_function,
    functions,
    interface_of,
)
from glow.dialects.shapes import Window, producer, shape_of
from glow.dialects.structured import Access
from glow.dialects.types import (
    INDEX,
    bit_width,
    byte_size,
    dtype_of,
    element_bytes,
    is_float,
    is_memref,
    is_row_major,
    is_static,
    rank,
    sizes,
    static_layout,
    static_sizes,
)
from glow.dialects.weights import Elements, array_of
from glow.lowering.to_gpu.requirements import require_runnable, shared_bytes
from glow.runtime.gpu.plan import ARENA, WEIGHTS, Body, Check, Kernel, Launch, Operand, Plan, Port, Step, Tensor
from glow.support.arrays import Array, aligned_bytes
from glow.support.errors import IRError, UnsupportedError
from glow.support.interface import Interface
from glow.targets.gpu import BINDING_ALIGNMENT, WEBGPU, Gpu
from glow.transforms.gpu.blocks import trip_counts
from glow.transforms.gpu.memory import origin_of

MAX_CALL_DEPTH = 64
_CONTROL_FLOW = {"scf.for": "for", "scf.if": "if", "scf.while": "while"}

Known = dict[SSAValue, Operand | Port]
"""For a memref, the storage that it is a view of, and its own shape."""


@dataclass(frozen=True)
class Planned:
    plan: Plan
    weights: Array
    interface: Interface
    """An input that runs update, as a decoder's cache is, lies in the arena and is not given."""


def plan_for(module: ModuleOp) -> Planned:
    planner, entry, interface = _Planner(module), entry_function(module), interface_of(module)
    known: Known = {}
    infos, inputs, outputs = iter(interface.inputs), list[Port](), dict[int, Port]()
    for argument, attributes in zip(entry.args, argument_attributes(entry)):
        if not is_row_major(argument.type):
            raise UnsupportedError(located(entry, f"takes a {argument.type}, and a GPU takes only whole tensors"))
        position = attributes.get(OUTPUT_ATTRIBUTE)
        info = next(infos) if position is None else interface.outputs[position]
        known[argument] = port = planner.port(
            f"{'input' if position is None else 'output'} '{info.name}'", argument.type
        )
        if position is not None:
            outputs[position] = port
        elif not info.is_updated:
            inputs.append(port)
    returned = iter(planner.follow(entry.body.block, known, 0))
    results = [outputs.get(position) or next(returned) for position in range(len(interface.outputs))]
    ports = tuple(port for port in results if isinstance(port, Port))
    if len(ports) < len(results):
        raise UnsupportedError(located(entry, "returns a scalar, and a GPU gives only tensors"))
    gpu, kernels = gpu_of(module), planner.kernels
    described = tuple(_described(kernels[name], gpu) for name in planner.used)
    steps, checks = _with_last_checks_apart(planner.host.steps)
    plan = Plan(gpu.arch, planner.ends[ARENA], described, Body((), steps, ()), tuple(inputs), ports, checks)
    given = tuple(info for info in interface.inputs if not info.is_updated)
    return Planned(plan, planner.weights(), replace(interface, inputs=given))


def _with_last_checks_apart(steps: Sequence[Step | Launch]) -> tuple[tuple[Step | Launch, ...], tuple[Check, ...]]:
    """The flags that are read after all launches come to the host together with the outputs."""
    last = list(takewhile(lambda step: isinstance(step, Step) and not step.bodies, reversed(steps)))
    uses = Counter(operand for step in last if isinstance(step, Step) for operand in step.operands)
    flags: dict[Operand, tuple[Step, Tensor]] = {}
    checks, gone = [], []
    for step in reversed(last):
        match step:
            case Step("read", (Tensor() as storage, int(offset), 1), (result,)) if uses[result] == 1:
                flags[result] = step, storage.part(offset, 1)
            case Step("check", (holds,)) if holds in flags:
                checks.append(Check(flags[holds][1], step.text))
                gone += [flags[holds][0], step]
    return tuple(step for step in steps if step not in gone), tuple(checks)


def _described(kernel: FuncOp, gpu: Gpu) -> Kernel:
    require_runnable(kernel, gpu)
    size = shared_bytes(gpu, kernel)
    asked_for = 0 if gpu.arch == WEBGPU else size
    return Kernel(kernel.sym_name.data, kernel.threads, size, _loop_steps(kernel), asked_for, gpu.early_launches)


class _Planner:
    def __init__(self, module: ModuleOp) -> None:
        self.kernels = kernels_of(module)
        self.functions = {function.sym_name.data: function for function in functions(module)}
        self.globals = {get(op, "sym_name"): op for op in module.ops if op.name == "memref.global"}
        self.placed: dict[Operation, Tensor] = {}
        self.ends = {WEIGHTS: 0, ARENA: 0}
        self.used: dict[str, int] = {}
        self.host = Steps()

    def reserve(self, name: str, memory: str, size: int) -> Tensor:
        tensor = Tensor(name, memory, self.ends[memory], size)
        self.ends[memory] += max(size + -size % BINDING_ALIGNMENT, BINDING_ALIGNMENT)
        return tensor

    def port(self, name: str, type: Attribute) -> Port:
        storage = self.reserve(name, ARENA, byte_size(type)) if is_static(type) else self.host.register()
        return Port(storage, tuple(self.host.register() if size is None else size for size in sizes(type)))

    def weights(self) -> Array:
        image = aligned_bytes(self.ends[WEIGHTS])
        for op, tensor in self.placed.items():
            if isinstance(value := op.properties.get("initial_value"), Elements):
                array = array_of(value)
                np.copyto(image[tensor.offset :][: array.nbytes].view(array.dtype).reshape(array.shape), array)
        return image

    def follow(self, block: Block, known: Known, depth: int) -> list[Operand | Port]:
        """Gives what the block returns or yields."""
        *ops, terminator = block.ops
        for op in ops:
            if op.name == "func.call" and get(op, "callee") in self.functions and depth < MAX_CALL_DEPTH:
                body = self.functions[get(op, "callee")].body.blocks[0]
                arguments: Known = {x: _named(known[value], op) for x, value in zip(body.args, op.operands)}
                known.update(zip(op.results, self.follow(body, arguments, depth + 1)))
            elif op.name in _CONTROL_FLOW:
                known.update(zip(op.results, self._control_flow(op, known, depth)))
            elif isinstance(op, LaunchFuncOp):
                self._launch(op, known)
            else:
                known.update(zip(op.results, self._values(op, known)))
        if terminator.name not in ("func.return", "scf.yield", "scf.condition"):
            raise IRError("a function of the host must be one block")
        return [known[value] for value in terminator.operands]

    def _control_flow(self, op: Operation, known: Known, depth: int) -> list[Operand | Port]:
        def body_of(region: Region) -> Body:
            if not region.blocks:
                return Body((), (), ())
            block = region.block
            arguments = [self.host.register() for _ in range(_register_count(block.args))]
            known.update(zip(block.args, _grouped(block.args, arguments)))
            return self.host.body(arguments, lambda: _flat(self.follow(block, known, depth)))

        operands, bodies = _flat(known[value] for value in op.operands), list(map(body_of, op.regions))
        results = self.host.add(_CONTROL_FLOW[op.name], operands, _register_count(op.results), bodies=bodies)
        return list(_grouped(op.results, results))

    def _values(self, op: Operation, known: Known) -> Sequence[Operand | Port]:
        host, operands = self.host, [known[operand] for operand in op.operands]
        match op.name, *operands:
            case ("arith.constant",) if not isinstance(op.results[0].type, ShapedType):
                return [_bits_of(op)]
            case "cf.assert", int() | str() as holds:
                return host.add("check", [holds], text=get(op, "msg")) if holds != 1 else ()
            case ("memref.get_global",) if get(op, "name") in self.globals:
                return [Port(self._global(self.globals[get(op, "name")]), static_sizes(op.results[0].type))]
            case "memref.alloc", *dynamic if is_row_major(type := op.results[0].type):
                shape = _shape(type, _flat(dynamic))
                (block,) = host.add("allocate", [element_bytes(type), *shape], 1, _name(op))
                return [Port(block, shape)]
            case "memref.dealloc", Port(storage):
                return host.add("release", [storage])
            case "memref.dim", Port(_, shape), int(axis):
                return [shape[axis]]
            case "memref.view", Port(storage), int() | str() as offset, *dynamic:
                shape = _shape(type := op.results[0].type, _flat(dynamic))
                size: Operand = element_bytes(type)
                for length in shape:
                    size = host.compute("muli i64 i64", [size, length])
                part = host.part(storage, offset, size)
                return [Port(replace(part, name="") if isinstance(part, Tensor) else part, shape)]
            case "memref.cast", Port() as port:
                return [port]
            case name, Port(storage), *_ if name in VIEWS and len(op.results) == 1:
                dims = Window.of(op).sizes if name == "memref.reinterpret_cast" else shape_of(op.results[0])
                return [Port(storage, self._numbers(dims, known))]
            case "memref.load", Port(storage), *_:
                width = element_bytes(op.operands[0].type)
                place = origin_of(Access(op.operands[0], tuple(map(symbol, op.operands[1:]))))
                return host.add("read", [storage, *self._numbers([address_of(place) * width], known), width], 1)
            case _ if text := host_operation(op):
                return [host.compute(text, _flat(operands))]
        raise UnsupportedError(located(op, "cannot run between the launches of a GPU; run glow-to-gpu first"))

    def _numbers(self, dims: Sequence[Dim], known: Known) -> tuple[Operand, ...]:
        scratch = Block()
        values = Emitter(scratch).indices(dims)
        for op in scratch.ops:
            known.update(zip(op.results, self._values(op, known)))
        scratch.drop_all_references()
        return tuple(_flat(known[value] for value in values))

    def _global(self, op: Operation) -> Tensor:
        if op not in self.placed:
            # A small constant has lost its name, and is called after the node that uses it.
            is_named = isinstance(op.properties.get("initial_value"), DenseResourceAttr)
            name, size = f"the constant '{get(op, 'sym_name')}'" * is_named, byte_size(op.properties["type"])
            self.placed[op] = self.reserve(name, ARENA if SCRATCH_ATTRIBUTE in op.attributes else WEIGHTS, size)
        return self.placed[op]

    def _argument(self, launch: Operation, value: SSAValue, known: Known) -> Operand:
        found = _named(known[value], launch)
        if not isinstance(found, Port):
            return self.host.narrow(found, _name(launch)) if value.type == INDEX else found
        if is_row_major(value.type) and not producer(value, "memref.subview"):
            return found.storage
        offset = static_layout(value.type)[1]
        if offset is None or not is_static(value.type):
            raise UnsupportedError(located(launch, f"takes a {value.type}, which is no fixed part of a buffer"))
        return self.host.part(found.storage, offset * element_bytes(value.type), byte_size(value.type))

    def _launch(self, op: LaunchFuncOp, known: Known) -> None:
        kernel, counts = self.kernels.get(op.callee), _flat(known[value] for value in op.operands[:6])
        if kernel is None or tuple(x.type for x in op.kernelOperands) != kernel.function_type.inputs.data:
            raise IRError(located(op, f"needs a gpu.func @{op.callee} that takes its arguments"))
        if counts[3:] != [kernel.threads, 1, 1]:
            raise IRError(located(op, "needs the kernel's known_block_size"))
        grid = tuple(self.host.narrow(blocks, _name(op)) for blocks in counts[:3])
        arguments = tuple(self._argument(op, value, known) for value in op.kernelOperands)
        if any(isinstance(x, Tensor) and x.offset % BINDING_ALIGNMENT for x in arguments):
            raise IRError(located(op, f"needs buffers at multiples of {BINDING_ALIGNMENT} bytes"))
        number = self.used.setdefault(op.callee, len(self.used))
        self.host.steps.append(Launch(number, grid, arguments, get(op, TRAFFIC_ATTRIBUTE) or 0))


def _named(value: Operand | Port, user: Operation) -> Operand | Port:
    if isinstance(value, Port) and isinstance(value.storage, Tensor) and not value.storage.name:
        return replace(value, storage=replace(value.storage, name=_name(user)))
    return value


def _shape(type: Attribute, dynamic: Iterable[Operand]) -> tuple[Operand, ...]:
    remaining = iter(dynamic)
    return tuple(next(remaining) if size is None else size for size in sizes(type))


def _bits_of(constant: Operation) -> int:
    type, number = constant.results[0].type, get(constant, "value")
    if is_float(type):
        return int.from_bytes(np.array(number, dtype_of(type)).tobytes(), "little")
    return int(number) % (1 << bit_width(type))


def _flat(values: Iterable[Operand | Port]) -> list[Operand]:
    """A memref passes through a loop or a branch as its storage and all its sizes."""
    return [part for x in values for part in ((x.storage, *x.shape) if isinstance(x, Port) else (x,))]


def _register_count(values: Sequence[SSAValue]) -> int:
    return sum(1 + rank(value.type) if is_memref(value.type) else 1 for value in values)


def _grouped(values: Sequence[SSAValue], registers: Iterable[str]) -> Iterator[Operand | Port]:
    remaining = iter(registers)
    for value in values:
        first = next(remaining)
        yield Port(first, tuple(islice(remaining, rank(value.type)))) if is_memref(value.type) else first


def _loop_steps(op: Operation) -> int:
    inner = sum(_loop_steps(child) for region in op.regions for block in region.blocks for child in block.ops)
    if op.name != "scf.for":
        return inner
    most = bounds(trip_counts(op)[0])[1]
    return (int(most) if math.isfinite(most) else 1) * (1 + inner)


def _name(user: Operation) -> str:
    where = describe(user.location).partition(", ")[0]
    return f"a tensor of {where}" if where else "a temporary tensor"
