"""Runs a model's pieces, each on its backend, and moves the values between them."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from glow.runtime.backends import BUILT_IN, backend_named, backend_names
from glow.runtime.cpu_program import CpuProgram
from glow.runtime.partition_plan import PARTITIONED, Launch, Transfer, plan_of
from glow.runtime.plugins import blamed_on
from glow.runtime.staged_calls import Link, Shortcut, can_be_staged, chained, is_small
from glow.support.arrays import Array
from glow.support.errors import BundleError, InputError, RunError
from glow.support.interface import TensorInfo, format_shape
from glow.targets.backend import CPU, HOST, Backend, Bundle, Program


@dataclass(frozen=True)
class Statistics:
    """What each backend counted in a run, as in `statistics["npu"]["cycles"]`. Printing it gives their reports."""

    counts: Mapping[str, Mapping[str, float]] = field(default_factory=dict)
    text: str = ""

    def __getitem__(self, backend: str) -> Mapping[str, float]:
        return self.counts[backend]

    def __bool__(self) -> bool:
        return bool(self.counts)

    def __str__(self) -> str:
        return self.text


@dataclass(frozen=True)
class _Value:
    """A tensor has one part, and a sequence or an optional several."""

    info: TensorInfo
    parts: Sequence[Any]


def _grouped(infos: Sequence[TensorInfo], parts: Sequence[Any]) -> Iterator[_Value]:
    remaining = iter(parts)
    return (_Value(info, [next(remaining) for _ in info.parts]) for info in infos)


class PartitionedProgram(Program):
    def __init__(self, bundle: Bundle, threads: int) -> None:
        self._plan, self._interface = plan_of(bundle), bundle.interface
        self._pieces = bundle.pieces if bundle.backend == PARTITIONED else (bundle,)
        launches = [step for step in self._plan.steps if isinstance(step, Launch)]
        ends = (
            end for step in self._plan.steps if isinstance(step, Transfer) for end in (step.source, step.destination)
        )
        self._backends = {spec: _installed(spec) for spec in {*(launch.backend for launch in launches), *ends}}
        self._programs: dict[int, tuple[Backend, Program]] = {}
        for launch in launches:
            backend = self._backends[launch.backend]
            with blamed_on(backend, f"the backend '{backend.name}' failed to load a piece"):
                self._programs[launch.piece] = backend, backend.load(self._pieces[launch.piece], threads)
        self._last_uses = {value: number for number, step in enumerate(self._plan.steps) for value in step.operands}
        self._read = set(self._last_uses)
        self._last_uses |= dict.fromkeys(self._plan.outputs, len(self._plan.steps))
        self.is_reentrant = all(program.is_reentrant for _, program in self._programs.values())
        self.has_shortcut = self.is_reentrant and self._is_plain_chain()

    def _is_plain_chain(self) -> bool:
        """Whether the pieces hand each other plain values in the CPU's memory, and no output needs a copy."""
        interfaces = [self._interface, *(piece.interface for piece in self._pieces)]
        inputs, outputs = self._interface.inputs, self._plan.outputs
        return (
            all(isinstance(step, Launch) and step.backend in (CPU, HOST) for step in self._plan.steps)
            and all(map(can_be_staged, interfaces))
            and not any(info.map_types for info in inputs)
            and len(set(outputs).difference(range(len(inputs)))) == len(outputs)
        )

    def shortcut(self, example: Sequence[Array]) -> Shortcut:
        """For inputs with the shapes of the example, on which the pieces run once to find the shapes of theirs."""
        values: list[Any] = list(example)
        links = []
        for launch in (step for step in self._plan.steps if isinstance(step, Launch)):
            operands, (_, program) = [values[operand] for operand in launch.operands], self._programs[launch.piece]
            values += (results := program.run(operands))
            is_staged = is_small([*operands, *results])
            names = [info.name for info in self._pieces[launch.piece].interface.inputs]
            if isinstance(program, CpuProgram):
                shortcut = program.shortcut(operands) if is_staged else None
                links.append(Link(launch.operands, names, shortcut, partial(self._run_checked, launch)))
            else:
                links.append(Link(launch.operands, names, None, program.run))
        return chained(self._interface.inputs, example, links, self._plan.outputs)

    def takes(self, value: object) -> bool:
        return self._receivers is not None and all(program.takes(value) for program in self._receivers)

    @cached_property
    def _receivers(self) -> list[Program] | None:
        """Those of the backend to which the model's inputs go, if they go nowhere else."""
        inputs = range(len(self._interface.inputs))
        readers = [step for step in self._plan.steps if any(operand in inputs for operand in step.operands)]
        homes = {step.destination if isinstance(step, Transfer) else CPU for step in readers}
        if len(homes) != 1 or CPU in homes or any(output in inputs for output in self._plan.outputs):
            return None
        home = self._backends[homes.pop()]
        return [program for backend, program in self._programs.values() if backend is home]

    def run(self, inputs: Sequence[Any]) -> list[Any]:
        values: list[Any] = list(_grouped(self._interface.inputs, inputs))
        for number, step in enumerate(self._plan.steps):
            operands = [values[operand] for operand in step.operands]
            if isinstance(step, Launch):
                values += self._launch(step, operands)
            else:
                values.append(self._transfer(step, operands[0], is_read=len(values) in self._read))
            for operand in step.operands:
                if self._last_uses[operand] == number:
                    values[operand] = None
        # Every output must be a new array, even if it is an input too, or another output.
        seen, outputs = set(map(id, inputs)), []
        for part in (part for output in self._plan.outputs for part in values[output].parts):
            outputs.append(part.copy() if id(part) in seen and isinstance(part, np.ndarray) else part)
            seen.add(id(part))
        return outputs

    def _launch(self, launch: Launch, operands: Sequence[_Value]) -> Iterator[_Value]:
        (backend, program), interface = self._programs[launch.piece], self._pieces[launch.piece].interface
        for info, operand in zip(interface.inputs, operands):
            # Compiled code trusts its static sizes, and edited IR may have launched it on others.
            if launch.backend == CPU and info.is_plain and operand.parts[0].shape != info.shape:
                _check(backend, info, operand.parts[0], "was given")
        with blamed_on(backend, f"the backend '{backend.name}' failed to run a piece"):
            results = list(program.run([part for operand in operands for part in operand.parts]))
        if len(results) != (count := sum(len(info.parts) for info in interface.outputs)):
            raise RunError(f"the backend '{backend.name}' gave {len(results)} outputs for a piece that has {count}")
        return _grouped(interface.outputs, results)

    def _run_checked(self, launch: Launch, arrays: Sequence[Array]) -> list[Array]:
        operands = list(_grouped(self._pieces[launch.piece].interface.inputs, arrays))
        return [value.parts[0] for value in self._launch(launch, operands)]

    def _transfer(self, transfer: Transfer, value: _Value, is_read: bool) -> _Value:
        source, destination = self._backends[transfer.source], self._backends[transfer.destination]
        parts = list(value.parts)
        if transfer.source != CPU:
            with blamed_on(source, f"the backend '{source.name}' failed to download a value"):
                parts = list(map(source.download, parts))
                # A backend may leave an output of the model on its device, unless another needs it.
                if is_read or not all(map(_is_device_tensor, parts)):
                    parts = [_on_host(source, info, part) for info, part in zip(value.info.parts, parts)]
        with blamed_on(destination, f"the backend '{destination.name}' failed to upload a value"):
            return _Value(value.info, list(map(destination.upload, parts)))

    def report(self) -> Statistics:
        totals: dict[Backend, Counter[str]] = {}
        for backend, program in self._programs.values():
            totals.setdefault(backend, Counter()).update(program.statistics())
        counted = {backend: dict(counts) for backend, counts in totals.items() if counts}
        text = "\n".join(backend.summary(counts) for backend, counts in counted.items())
        return Statistics({backend.name: counts for backend, counts in counted.items()}, text)


def _installed(spec: str) -> Backend:
    name = spec.partition("{")[0]
    if name.lower() not in BUILT_IN and name.lower() not in (known := backend_names()):
        raise BundleError(
            f"the model needs the backend '{name}', which is not installed (installed: {', '.join(known)})"
        )
    return backend_named(spec)


def _is_device_tensor(value: object) -> bool:
    return not isinstance(value, np.ndarray) and hasattr(value, "__dlpack__")


def _on_host(backend: Backend, info: TensorInfo, value: Any) -> Any:
    array = np.require(np.asarray(value), requirements=("C", "A", "W"))
    _check(backend, info, array, "gave")
    return array


def _check(backend: Backend, info: TensorInfo, array: Any, verb: str) -> None:
    try:
        info.check_shape(array.shape, {})
        is_right = array.dtype == info.dtype
    except InputError:
        is_right = False
    if not is_right:
        found, wanted = (f"{x.dtype} {format_shape(x.shape)}" for x in (array, info))
        raise RunError(f"the backend '{backend.name}' {verb} {found} for a value that is {wanted}")


def statistics_of(program: Program | None) -> Statistics:
    return program.report() if isinstance(program, PartitionedProgram) else Statistics()
