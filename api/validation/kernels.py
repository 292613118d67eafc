"""Runs a model as Glow really compiles it, fused and in its own layouts, so that it shows what each kernel gives."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np
from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, TensorType
from xdsl.ir import Operation, SSAValue
from xdsl.passes import ModulePass

from glow.batch.models import Model
from glow.compiler import compile_bundle
from glow.data.fitting import Feed
from glow.dialects.attributes import get, to_attribute
from glow.dialects.module import entry_function, functions, interface_of, result_attributes, write_interface
from glow.dialects.rewriting import free_values, update_signature
from glow.dialects.shapes import padding_of, producer
from glow.dialects.types import dtype_of, element_type, is_float, sizes
from glow.passes.editing import PipelineEdits
from glow.passes.partitioning.nodes import names_of
from glow.runtime.executable import Executable
from glow.support.errors import UnsupportedError
from glow.support.interface import TensorInfo
from glow.validation.layers import Layer, Trace, quiet_options, shapes_of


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
    """Makes an output of each tensor of floats that the entry function computes from its inputs."""

    name = "expose-kernels"

    layers: list[tuple[Layer, tuple[slice, ...]]] = field(default_factory=list)
    """Each with the part of its value that is not padding."""

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        entry, interface = entry_function(op), interface_of(op)
        kernels = {function.sym_name.data: function for function in functions(op)}
        *steps, terminator = entry.body.blocks[-1].ops
        origins: dict[SSAValue, tuple[str, ...]] = {x: (info.name,) for x, info in zip(entry.args, interface.inputs)}
        exposed: list[SSAValue] = []
        for step in steps:
            operands = free_values([step])
            if not (sources := tuple(dict.fromkeys(name for x in operands for name in origins.get(x, ())))):
                continue
            kernel = kernels.get(get(step, "callee"))
            for result in step.results:
                origins[result] = sources
                if isinstance(result.type, TensorType) and is_float(element_type(result.type)):
                    origins[result] = (tensor := f"#{len(exposed)}",)
                    operator = f"kernel @{kernel.sym_name.data}" if kernel else step.name
                    name = ", ".join(filter(None, names_of(step))) or tensor
                    has_weights = any(producer(x, "arith.constant") and sizes(x.type) for x in _tensors(operands))
                    layer = Layer(name, operator, tensor, None, sources, has_weights)
                    self.layers.append((layer, _interior(kernel, result.index)))
                    exposed.append(result)
        if not exposed or len(entry.body.blocks) > 1:
            raise UnsupportedError("IR below the linalg stage shows only its outputs; give an earlier stage")
        attributes = result_attributes(entry)
        terminator.operands = [*terminator.operands, *exposed]
        entry.properties["res_attrs"] = to_attribute([*attributes, *({} for _ in exposed)])
        update_signature(entry)
        infos = (TensorInfo(f"#{i}", dtype_of(element_type(x.type)), sizes(x.type)) for i, x in enumerate(exposed))
        write_interface(op, replace(interface, outputs=(*interface.outputs, *infos)))


def _tensors(values: list[SSAValue]) -> list[SSAValue]:
    return [value for value in values if isinstance(value.type, TensorType)]


def _interior(kernel: Operation | None, position: int) -> tuple[slice, ...]:
    """A kernel may write its result into the middle of the next one's padded input."""
    terminator = kernel.regions[0].blocks[-1].last_op if kernel else None
    if terminator is None or (pad := producer(terminator.operands[position], "tensor.pad")) is None:
        return ()
    low, high = padding_of(pad)
    is_static = [isinstance(a, int) and isinstance(b, int) for a, b in zip(low, high)]
    return tuple(np.s_[a : -b or None] if known else np.s_[:] for a, b, known in zip(low, high, is_static))  # type: ignore[misc]
