"""Backends for the partitioner's tests. Each computes as the interpreter or the CPU does, but claims only some ops."""

from dataclasses import dataclass, replace

from glow.backend import Backend, Memory, Program, backend_named, register_backend


@dataclass(frozen=True)
class OnDevice:
    """Not an array, so a value that misses a transfer cannot be used."""

    device: str
    array: object


@dataclass(frozen=True)
class Mock(Backend):
    dynamic_shapes = True
    engine = "interpreter"

    ops: tuple[str, ...] = ()
    capacity: int = 2**40

    def declines(self, op):
        return None if op.operator in self.ops else f"{op.operator} is not among its ops"

    def memories(self):
        return [Memory("dram", self.capacity)]

    def pipeline(self, opt_level):
        return backend_named(self.engine).pipeline(opt_level)

    def emit(self, module):
        return replace(backend_named(self.engine).emit(module), backend=self.spec)

    def load(self, bundle, threads):
        return MockProgram(self, backend_named(self.engine).load(replace(bundle, backend=self.engine), threads))

    def upload(self, array):
        return OnDevice(self.name, array.copy())

    def download(self, value):
        assert value.device == self.name
        return value.array


class MockProgram(Program):
    def __init__(self, backend, program):
        self.backend, self.program = backend, program

    def run(self, inputs):
        return [OnDevice(self.backend.name, x) for x in self.program.run(list(map(self.backend.download, inputs)))]

    def statistics(self):
        return {"launches": 1}


@register_backend
@dataclass(frozen=True)
class Npu(Mock):
    name = "npu"


@register_backend
@dataclass(frozen=True)
class Dsp(Mock):
    name = "dsp"
    engine = "cpu"
