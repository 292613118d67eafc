"""What a module says about itself: its format version, entry function, interface and target."""

from collections.abc import Iterator
from dataclasses import asdict
from functools import cache
from typing import Any

from xdsl.dialects.builtin import ModuleOp, UnrankedTensorType
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Operation

from glow.dialects.attributes import from_attribute, get, to_attribute
from glow.dialects.onnx.types import MapType, OptionalType, SequenceType, innermost, is_container
from glow.dialects.types import dtype_of, element_type, signless_type, sizes
from glow.support.dtypes import dtype_named, onnx_name
from glow.support.errors import IRError, PipelineError
from glow.support.interface import Extent, Interface, TensorInfo
from glow.targets.machine import SCALAR_BITS, Machine, machine_named
from glow.targets.precision import Precision, precision_named
from glow.targets.triples import canonical_triple

__all__ = ["entry_function", "functions", "is_kernel", "machine_of"]

FORMAT_VERSION = 2
VERSION_ATTRIBUTE = "glow.version"
WEIGHTS_ATTRIBUTE = "glow.weights"
INTERFACE_ATTRIBUTE = "glow.interface"
TARGET_ATTRIBUTE = "glow.target"
PRECISION_ATTRIBUTE = "glow.precision"
MEMORY_ATTRIBUTE = "glow.memory"

ENTRY_NAME = "main_graph"
LEAST_SHARED_ATTRIBUTE = "glow.least_shared"
"""On a module: a parallel loop of fewer cycles than this stays on the calling thread."""
ENTRY_ATTRIBUTE = "glow.entry"
"""On a module: the name of its entry function, if the user chose one."""
KERNEL_ATTRIBUTE = "glow.kernel"
"""On a function that was outlined."""
KERNEL_NAME_ATTRIBUTE = "glow.kernel_name"
"""On a call: what its kernel was called before that was merged with another."""
SCHEDULES_ATTRIBUTE = "glow.schedules"
"""On the nested module that holds the user's scripts for kernels."""
OUTPUT_ATTRIBUTE = "glow.output"
"""On a memref argument that takes the place of the result at this position."""
SCRATCH_ATTRIBUTE = "glow.scratch"
"""On a global whose contents need not outlive a run."""
GENERATOR_ATTRIBUTE = "glow.generator"
"""On the global that random operators without a seed share, and that gets its seed from the system."""
INTERRUPTIBLE_ATTRIBUTE = "glow.interruptible"
"""On an `scf.for` that the host must be able to stop, such as a model's own loop."""


def functions(module: Operation) -> Iterator[FuncOp]:
    """The functions that have a body. More may be added meanwhile, and are not visited.

    >>> list(functions(module)) == [function]
    True
    """
    ops = list(module.regions[0].block.ops)
    return (op for op in ops if isinstance(op, FuncOp) and op.body.blocks)


def generator_of(module: ModuleOp) -> str | None:
    """The name of the global that has `GENERATOR_ATTRIBUTE`."""
    return next((get(op, "sym_name") for op in module.ops if GENERATOR_ATTRIBUTE in op.attributes), None)


def is_kernel(function: Operation) -> bool:
    """Whether fusion made the function, for a few ops that are scheduled together.

    >>> is_kernel(function)
    False
    """
    return KERNEL_ATTRIBUTE in function.attributes


def is_in_kernel(op: Operation | None) -> bool:
    return op is not None and (is_kernel(op) or is_in_kernel(op.parent_op()))


def find_entry(module: ModuleOp) -> FuncOp | None:
    """The function that the module names, `@main_graph`, `@main`, or else the only public function."""
    defined = {function.sym_name.data: function for function in functions(module)}
    for name in (get(module, ENTRY_ATTRIBUTE), ENTRY_NAME, "main"):
        if name in defined:
            return defined[name]
    candidates = [function for function in defined.values() if get(function, "sym_visibility") in (None, "public")]
    return candidates[0] if len(candidates) == 1 else None


def entry_function(module: ModuleOp) -> FuncOp:
    """The function that a run of the module calls.

    >>> get(entry_function(module), "sym_name")
    'main'
    """
    entry = find_entry(module)
    if entry is None:
        raise IRError(f"the module needs a function @{ENTRY_NAME} or @main, or exactly one public function, to run")
    return entry


def argument_attributes(function: FuncOp) -> list[dict[str, Any]]:
    return get(function, "arg_attrs") or [{} for _ in function.function_type.inputs]


def result_attributes(function: FuncOp) -> list[dict[str, Any]]:
    return get(function, "res_attrs") or [{} for _ in function.function_type.outputs]


def read_interface(module: ModuleOp) -> Interface | None:
    stored = get(module, INTERFACE_ATTRIBUTE)
    if stored is None:
        return None

    def info(entry: dict[str, Any]) -> TensorInfo:
        shape = tuple(None if extent == "?" else extent for extent in entry["shape"])
        return TensorInfo(entry["name"], dtype_named(entry["type"]), shape).with_traits(entry)

    try:
        return Interface(tuple(map(info, stored["inputs"])), tuple(map(info, stored["outputs"])))
    except (KeyError, TypeError):
        raise IRError(f"{INTERFACE_ATTRIBUTE} must list inputs and outputs, each with a name, type and shape") from None


def write_interface(module: ModuleOp, interface: Interface) -> None:
    def entry(info: TensorInfo) -> dict[str, object]:
        shape = ["?" if extent is None else extent for extent in info.shape]
        return {"name": info.name, "type": info.dtype.name, "shape": shape, **info.traits}

    stored = {"inputs": map(entry, interface.inputs), "outputs": map(entry, interface.outputs)}
    module.attributes[VERSION_ATTRIBUTE] = to_attribute(FORMAT_VERSION)
    module.attributes[INTERFACE_ATTRIBUTE] = to_attribute(stored)


def interface_of(module: ModuleOp) -> Interface:
    """The stored interface, or for hand-written IR the one that the entry function's signature implies."""
    if stored := read_interface(module):
        return stored
    entry = entry_function(module)
    inputs: list[TensorInfo] = []
    written: dict[int, TensorInfo] = {}
    for position, (type, attributes) in enumerate(zip(entry.function_type.inputs, argument_attributes(entry))):
        if OUTPUT_ATTRIBUTE in attributes:
            index = attributes[OUTPUT_ATTRIBUTE]
            written[index] = _describe(type, attributes, f"result{index}")
        else:
            inputs.append(_describe(type, attributes, f"arg{position}"))
    returned = iter(zip(entry.function_type.outputs, result_attributes(entry)))
    count = len(written) + len(entry.function_type.outputs)
    outputs = (written.get(index) or _describe(*next(returned), f"result{index}") for index in range(count))
    return Interface(tuple(inputs), tuple(outputs))


def _describe(type: Attribute, attributes: dict[str, Any], default_name: str) -> TensorInfo:
    return refined(
        TensorInfo(attributes.get("onnx.name", default_name), dtype_of(element_type(innermost(type))), ()), type
    )


def refined(info: TensorInfo, type: Attribute) -> TensorInfo:
    """`info` with the element type, the rank and the static sizes of `type`. Dynamic sizes keep their names."""
    if isinstance(type, UnrankedTensorType):
        return info
    if is_container(type):
        held, tensor = type.item if isinstance(type, OptionalType) else type, innermost(type)
        is_sequence, is_optional = isinstance(held, SequenceType), held is not type
        is_unranked = is_sequence and isinstance(tensor, UnrankedTensorType)
        return TensorInfo(
            info.name, dtype_of(element_type(tensor)), sizes(tensor), is_sequence, is_optional, is_unranked
        )
    shape = sizes(type)
    if isinstance(element := element_type(type), MapType):
        map_types = (onnx_name(dtype_of(element.key)), onnx_name(dtype_of(element.value)))
        return TensorInfo(info.name, dtype_of(element), shape, map_types=map_types)
    declared: tuple[Extent, ...] = info.shape if len(info.shape) == len(shape) else (None,) * len(shape)
    names = (extent if isinstance(extent, str) else None for extent in declared)
    # Below the onnx stage, a type no longer says whether its integers are unsigned.
    dtype = info.dtype if signless_type(info.dtype) == element_type(type) else dtype_of(element_type(type))
    extents = tuple(name if size is None else size for size, name in zip(shape, names))
    return TensorInfo(info.name, dtype, extents, aliases=info.aliases)


def machine_of(module: ModuleOp, cpu: str = "", triple: str = "") -> Machine:
    """The module's target. The first call writes it, by default for this machine, and a later one may not differ.

    >>> machine_of(module, cpu="haswell").vector_bits
    256
    """
    stored = module.attributes.get(TARGET_ATTRIBUTE)
    if stored is None:
        machine = machine_named(cpu, triple)
        module.attributes[TARGET_ATTRIBUTE] = to_attribute(asdict(machine) | {"features": ",".join(machine.features)})
        return machine
    try:
        machine = _described_by(stored)
    except (AttributeError, KeyError, TypeError, PipelineError):
        raise IRError(f"{TARGET_ATTRIBUTE} is not a valid machine description") from None
    if cpu and cpu != machine.cpu and machine_named(cpu, triple).cpu != machine.cpu:
        raise PipelineError(f"cpu={cpu} conflicts with the module, which is already compiled for {machine.cpu}")
    if triple and triple != machine.triple and machine_named(cpu, triple).triple != machine.triple:
        raise PipelineError(f"triple={triple} conflicts with the module, which is already for {machine.triple}")
    return machine


@cache
def _described_by(target: Attribute) -> Machine:
    stored = from_attribute(target)
    machine = Machine(**(stored | {"features": tuple(filter(None, stored["features"].split(",")))}))
    has_room = machine.vector_bits in (SCALAR_BITS, 128, 256, 512) and machine.registers >= 8
    if not has_room or machine.l2_bytes <= 0 or canonical_triple(machine.triple) != machine.triple:
        raise TypeError
    return machine


def precision_of(module: ModuleOp, wanted: str = "") -> Precision:
    """How coarsely the module may multiply. `wanted` sets that, and may not differ from a reduced one that it has."""
    stored = precision_named(get(module, PRECISION_ATTRIBUTE) or "f32")
    if not wanted or precision_named(wanted) == stored:
        return stored
    if stored != "f32":
        raise PipelineError(f"precision={wanted} conflicts with the module, which already has the precision {stored}")
    module.attributes[PRECISION_ATTRIBUTE] = to_attribute(wanted)
    return precision_named(wanted)
