"""Runs a model as Glow really compiles it, fused and in its own layouts, so that it shows what each kernel gives."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from xdsl.context import Context
from xdsl.dialects.builtin import MemRefType, ModuleOp, TensorType
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue
from xdsl.passes import ModulePass

from glow.analysis.aliasing import VIEWS
from glow.apps.batch.models import Model
from glow.apps.validation.layers import Layer, Trace, quiet_options, shapes_of
from glow.compiler import compile_bundle
from glow.data.fitting import Feed
from glow.dialects.attributes import get, to_attribute
from glow.dialects.emitter import Emitter
from glow.dialects.locations import names_of
from glow.dialects.module import (
    OUTPUT_ATTRIBUTE,
    argument_attributes,
    find_entry,
    functions,
    interface_of,
    result_attributes,
    write_interface,
)
from glow.dialects.rewriting import free_values, update_signature, users
from glow.dialects.shapes import Window, padding_of, producer
from glow.dialects.types import dtype_of, element_type, is_float, is_memref, is_static, memref_type, sizes
from glow.passes.manager.editing import PipelineEdits
from glow.runtime.executable import Executable
from glow.support.errors import UnsupportedError
from glow.support.interface import Interface, TensorInfo

Interior = tuple[slice, ...]
"""The part of an array that is not padding."""


def trace_kernels(model: Model, feed: Feed, threads: int) -> Trace:
    probe, options = _ExposeKernels(), quiet_options(model)
    edits = options.pop("edits", None) or PipelineEdits()
    edits = replace(edits, before=[*edits.before, ("bufferize", probe)])
    bundle = compile_bundle(model.path, shapes_of(feed), edits=edits, **options)
    values = Executable(bundle, threads).run(feed)[-len(probe.layers) :]
    layers = [replace(layer, value=value[inner]) for (layer, inner), value in zip(probe.layers, values)]
    return Trace(layers, has_nodes=False)


@dataclass(frozen=True)
class _ExposeKernels(ModulePass):
    """Makes an output of each array of floats that the entry function computes from its inputs.

    A tensor is returned. A buffer, which may be reused, is copied as soon as a kernel has written it.
    """

    name = "expose-kernels"

    layers: list[tuple[Layer, Interior]] = field(default_factory=list)

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        entry, interface = find_entry(op), interface_of(op)
        exposed = list(self._find(op, entry, interface)) if entry and len(entry.body.blocks) == 1 else []
        if entry is None or not exposed:
            raise UnsupportedError("it has no kernels to look between; give IR of an earlier stage")
        block, arguments, results = entry.body.block, argument_attributes(entry), result_attributes(entry)
        terminator, infos = block.last_op, list(interface.outputs)
        assert terminator is not None
        for position, (step, value) in enumerate(exposed, len(interface.flattened.outputs)):
            element, shape = element_type(value.type), sizes(value.type)
            infos.append(TensorInfo(f"#{position}", dtype_of(element), shape))
            if is_memref(value.type):
                copy = block.insert_arg(memref_type(shape, element), len(block.args))
                Emitter.at(step.next_op or terminator).op("memref.copy", [value, copy])
                arguments.append({OUTPUT_ATTRIBUTE: position})
            else:
                terminator.operands = [*terminator.operands, value]
                results.append({})
        entry.properties.update(
            {k: to_attribute(x) for k, x in (("arg_attrs", arguments), ("res_attrs", results)) if x}
        )
        update_signature(entry)
        write_interface(op, replace(interface, outputs=tuple(infos)))

    def _find(self, module: ModuleOp, entry: FuncOp, interface: Interface) -> Iterator[tuple[Operation, SSAValue]]:
        kernels = {function.sym_name.data: function for function in functions(module)}
        origins: dict[SSAValue, tuple[str, ...]] = {x: (info.name,) for x, info in zip(entry.args, interface.inputs)}
        for step in entry.body.block.ops:
            operands, kernel = free_values([step]), kernels.get(get(step, "callee"))
            sources = tuple(dict.fromkeys(name for x in operands for name in origins.get(_whole(x), ())))
            operator = f"kernel @{kernel.sym_name.data}" if kernel else step.name
            has_weights = any(producer(x, "arith.constant", "memref.get_global") and _is_floats(x) for x in operands)
            for value, interior in _written_by(step, kernel) if sources else ():
                origins[_whole(value)] = sources
                if _is_floats(value) and (not is_memref(value.type) or is_static(value.type)):
                    origins[_whole(value)] = (tensor := f"#{len(self.layers)}",)
                    name = ", ".join(filter(None, names_of(step))) or tensor
                    self.layers.append((Layer(name, operator, tensor, None, sources, has_weights), interior))
                    yield step, value


def _is_floats(value: SSAValue) -> bool:
    return isinstance(value.type, TensorType | MemRefType) and is_float(element_type(value.type))


def _whole(value: SSAValue) -> SSAValue:
    """The buffer that a view is of. The parts of the arena count as buffers of their own."""
    while (view := producer(value, *VIEWS)) and view.name != "memref.view":
        value = view.operands[0]
    return value


def _written_by(step: Operation, kernel: FuncOp | None) -> Iterator[tuple[SSAValue, Interior]]:
    """A kernel may write its result into the middle of the next one's padded input."""
    terminator = kernel.body.blocks[-1].last_op if kernel else None
    for result in (x for x in step.results if not is_memref(x.type)):
        pad = producer(terminator.operands[result.index], "tensor.pad") if terminator else None
        yield result, _interior(padding_of(pad)[0], sizes(pad.operands[0].type)) if pad else ()
    for value, argument, attributes in zip(step.operands, kernel.args, argument_attributes(kernel)) if kernel else ():
        if OUTPUT_ATTRIBUTE in attributes:
            views = (x for x in users(argument) if x.name == "memref.subview" and x.parent is argument.owner)
            windows = [x for x in map(Window.of, views) if _interior(x.offsets, x.sizes) and any(x.offsets)]
            largest = max(
                windows, key=lambda window: math.prod(x for x in window.sizes if isinstance(x, int)), default=None
            )
            yield value, _interior(largest.offsets, largest.sizes) if largest else ()


def _interior(starts: Sequence[object], lengths: Sequence[object]) -> Interior:
    slices = tuple(slice(a, a + n) for a, n in zip(starts, lengths) if isinstance(a, int) and isinstance(n, int))
    return slices if len(slices) == len(starts) else ()
