from dataclasses import dataclass

import numpy as np
from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp, StringAttr, SymbolRefAttr
from xdsl.passes import ModulePass

from glow.dialects import shaped
from glow.dialects.attributes import to_attribute
from glow.dialects.emitter import Emitter
from glow.dialects.module import OUTPUT_ATTRIBUTE, argument_attributes, entry_function, interface_of, write_interface
from glow.dialects.rewriting import SymbolNames, returns_of, update_signature
from glow.dialects.state import read_state, write_state
from glow.dialects.types import element_type, is_memref
from glow.dialects.weights import elements_attribute
from glow.support.interface import Interface


@dataclass(frozen=True)
class KeepState(ModulePass):
    """Moves the inputs and outputs that `glow.state` marks into globals, which last from one run to the next.

    They are written as the function returns, so a run that fails changes nothing. It waits for bufferization.

        func.func @f(%x: memref<4xf32>, %h: memref<4xf32>, %y {glow.output = 0}, %next {glow.output = 1}) { ... }
    becomes
        memref.global "private" @state : memref<4xf32> = dense<0.0>
        func.func @f(%x: memref<4xf32>, %y {glow.output = 0}) {
          %h = memref.get_global @state; %next = memref.alloc(); ...; memref.copy %next, %h }
    """

    name = "keep-state"

    def apply(self, ctx: Context, op: ModuleOp) -> None:
        initial = read_state(op)
        if not initial:
            return
        entry, interface, names = entry_function(op), interface_of(op), SymbolNames(op)
        attributes = dict(zip(entry.args, argument_attributes(entry)))
        given = [argument for argument in entry.args if OUTPUT_ATTRIBUTE not in attributes[argument]][-len(initial) :]
        left = [argument for argument in entry.args if OUTPUT_ATTRIBUTE in attributes[argument]][-len(initial) :]
        first = entry.body.blocks[0].first_op
        if first is None or len(left) < len(initial) or not all(is_memref(x.type) for x in given):
            return
        emit, copies = Emitter.at(first), []
        for old, new, array in zip(given, left, initial):
            name, element = names.new("state"), element_type(old.type)
            Emitter.at(entry).op(
                "memref.global",
                sym_name=StringAttr(name),
                sym_visibility=StringAttr("private"),
                type=old.type,
                initial_value=elements_attribute(np.array(array), element, "state"),
            )
            kept = emit.value("memref.get_global", (), old.type, name=SymbolRefAttr(name))
            copies.append((shaped.allocate(emit, array.shape, element), kept))
            for argument, buffer in zip((new, old), copies[-1]):
                argument.replace_all_uses_with(buffer)
                argument.block.erase_arg(argument)
                del attributes[argument]
        for terminator in returns_of(entry):
            for copy in copies:
                Emitter.at(terminator).op("memref.copy", copy)
        entry.properties["arg_attrs"] = to_attribute(attributes.values())
        update_signature(entry)
        write_interface(op, Interface(interface.inputs[: -len(initial)], interface.outputs[: -len(initial)]))
        write_state(op, [])
