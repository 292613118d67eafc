"""A module in a bundle: one object is its text, and another says where in the weights each large constant lies."""

import io
import json
from collections.abc import Sequence

import numpy as np
from xdsl.dialects.builtin import ModuleOp

from glow.dialects.context import new_context
from glow.dialects.locations import located
from glow.dialects.module import interface_of
from glow.dialects.text.parser import GlowParser
from glow.dialects.text.printer import GlowPrinter
from glow.dialects.weights import array_of, bind
from glow.interpreter.evaluator import Evaluator
from glow.support.arrays import Array, align, aligned_bytes, raw_bytes
from glow.support.errors import UnsupportedError
from glow.targets.backend import Bundle, Program

_LATER_STAGES = ("llvm.", "vector.", "memref.alloc", "memref.view", "memref.subview")


def bundle_of(module: ModuleOp, backend: str) -> Bundle:
    if late := next((op for op in module.walk() if op.name.startswith(_LATER_STAGES)), None):
        raise UnsupportedError(located(late, "cannot be interpreted: the interpreter takes IR up to the linalg stage"))
    text = io.StringIO()
    printer = GlowPrinter(text, locations=True)
    printer.print_op(module)
    places, end = {}, 0
    for name, resource in printer.resources.items():
        places[name] = (align(end), end := align(end) + array_of(resource).nbytes)
    weights = aligned_bytes(end)
    for name, (start, stop) in places.items():
        weights[start:stop] = np.frombuffer(raw_bytes(array_of(printer.resources[name])), np.uint8)
    objects = (text.getvalue().encode(), json.dumps(places).encode())
    return Bundle(backend=backend, interface=interface_of(module), objects=objects, weights=weights)


class InterpretedProgram(Program):
    def __init__(self, bundle: Bundle) -> None:
        text, places = bundle.objects
        parser = GlowParser(new_context(), text.decode(), "<bundle>")
        self._module = parser.parse_module()
        for name, (start, stop) in json.loads(places).items():
            bind(parser.handle(name), bundle.weights[start:stop])
        # It keeps the state of the random operators from run to run.
        self._evaluator = Evaluator()

    def run(self, inputs: Sequence[Array]) -> list[Array]:
        return self._evaluator.run_entry(self._module, inputs)
