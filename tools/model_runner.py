"""model-runner: runs a model, IR or a bundle, and times it."""

import argparse
import statistics
import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from glow.runtime.executable import Executable, thread_count
from glow.runtime.feeds import named_arrays, random_inputs, read_arrays, typed_inputs, write_arrays
from glow.runtime.storage import load_bundle
from glow.support.arrays import Array
from glow.support.errors import PipelineError
from glow.support.interface import format_shape
from glow.support.progress import Progress
from glow.targets.backend import Bundle
from glow.tools.command import add_compiler_options, compiler_options, edits_asked, new_parser, run_command, write_text

BENCHMARK_SECONDS = 2.0
MIN_RUNS = 5
SHOWN_ELEMENTS = 64
"""An output with more is abbreviated."""


def main() -> None:
    parser = new_parser(
        "model-runner",
        "Compiles and runs a model. It prints the outputs, unless they go to a file.",
        "model-runner model.onnx --shape input_ids=1x128 --benchmark --threads 2",
    )
    parser.add_argument("model", type=Path, help="an ONNX model, IR of any stage (.mlir), or a bundle")
    parser.add_argument(
        "--inputs", type=Path, metavar="IN.npz", help="arrays by input name (default: seeded random ones)"
    )
    parser.add_argument("--outputs", type=Path, metavar="OUT.npz", help="where to write the outputs, by name")
    parser.add_argument("--threads", type=int, help="default: the cores that this process may use")
    parser.add_argument("--benchmark", action="store_true", help="time repeated runs")
    parser.add_argument("--profile", action="store_true", help="time each kernel")
    parser.add_argument("--trace", metavar="OUT.json", help="profile, and write a trace for Perfetto or Chrome")
    parser.add_argument("--no-cache", action="store_true", help="compile afresh, and keep nothing on disk")
    add_compiler_options(parser)
    run_command(parser, _run)


def _run(arguments: argparse.Namespace) -> None:
    threads = thread_count(arguments.threads)
    is_profiled = arguments.profile or arguments.trace is not None
    if is_profiled and arguments.model.is_dir():
        raise PipelineError(f"{arguments.model} is already compiled, and profiling needs the model")
    given = read_arrays(arguments.inputs) if arguments.inputs else None
    executable = Executable(_bundle(arguments), threads)
    inputs = typed_inputs(executable.inputs, random_inputs(executable.inputs) if given is None else given)
    outputs = named_arrays(executable.outputs, executable.run(inputs))
    if arguments.outputs:
        write_arrays(arguments.outputs, outputs)
    elif not (arguments.benchmark or is_profiled):
        for name, array in outputs.items():
            print(f"{name}: {array.dtype} {format_shape(array.shape)}")
            print(np.array2string(array, threshold=SHOWN_ELEMENTS, max_line_width=120))
    if arguments.benchmark:
        _benchmark(executable, inputs, threads)
    if is_profiled:
        _profile(arguments, inputs, threads)


def _bundle(arguments: argparse.Namespace) -> Bundle:
    shapes = dict(arguments.shape)
    if arguments.model.is_dir():
        bundle = load_bundle(arguments.model)
        if arguments.cpu not in (None, bundle.machine.cpu) or arguments.opt_level == 0:
            raise PipelineError(f"{arguments.model} is already compiled, so --cpu and --opt-level do not apply")
        if edits_asked(arguments):
            raise PipelineError(f"{arguments.model} is already compiled, so its pipeline cannot be changed")
        return replace(bundle, interface=bundle.interface.pinned(shapes))
    from glow.compiler import compile_bundle

    with Progress() as progress:
        options = compiler_options(arguments)
        return compile_bundle(arguments.model, shapes, **options, cache=not arguments.no_cache, progress=progress)


def _benchmark(executable: Executable, inputs: Mapping[str, Array], threads: int) -> None:
    times: list[float] = []
    deadline = time.perf_counter() + BENCHMARK_SECONDS
    while (start := time.perf_counter()) < deadline or len(times) < MIN_RUNS:
        executable.run(inputs)
        times.append((time.perf_counter() - start) * 1e3)
    summary = f"median {statistics.median(times):.4g} ms, fastest {min(times):.4g} ms"
    print(f"{summary} ({len(times)} runs, {threads} thread{'s' if threads > 1 else ''})")


def _profile(arguments: argparse.Namespace, inputs: Mapping[str, Array], threads: int) -> None:
    from glow.profiler import profile

    if not all(isinstance(value, np.ndarray) for value in inputs.values()):
        raise PipelineError("a model that takes a sequence cannot be profiled")
    measured = profile(arguments.model, inputs, threads, **compiler_options(arguments))
    print(measured.table())
    if arguments.trace is not None:
        write_text(measured.chrome_trace(), arguments.trace)
