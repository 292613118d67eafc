"""On a machine with a GPU: checks Glow's results against PyTorch's, and times it against the peers and by kernel.

It uses CUDA if PyTorch finds an NVIDIA GPU, and otherwise WebGPU. Inputs and outputs stay on the device, except with
WebGPU, and each call is timed until the device is done. ONNX Runtime takes part if onnxruntime-gpu is installed.
Each case has a process of its own. Several may compile at once, but only one is timed at a time, while no other works.
"""

import argparse
import copy
import math
import multiprocessing
import statistics
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from threading import Barrier

import torch
from gpu_networks import NETWORKS
from gpu_peers import GPU_PEERS, WARM_UPS, Call, Case, choose_convolutions
from timing import interleaved, median_ratio

import glow
from glow.pytorch.devices import options_for_device, run_on_tensors
from glow.runtime.backends import backend_named
from glow.runtime.executable import Executable
from glow.runtime.gpu.cuda import CudaProgram
from glow.runtime.partition_plan import Launch, plan_of
from zoo import TOLERANCE, print_header, print_row

TYPES = {"f32": torch.float32, "f16": torch.float16}
AIMS = {1: 1.1, 32: 0.8}
"""By the batch, the least that the faster peer's time over Glow's is meant to be."""
COARSE_TOLERANCE = 1e-2
"""For f16 and tf32."""
EAGER_ERRORS = 4
"""Glow's error may also be so many times that of PyTorch eager in the same type."""
REPEATS = 20
"""Of a kernel in the graph that times it."""


@dataclass(frozen=True)
class Result:
    name: str
    is_right: bool
    meets_aim: bool
    kernels: list[tuple[str, float]]


@dataclass(frozen=True)
class Turns:
    """What the processes of a group of cases share."""

    all_are_ready: Barrier
    gpu: AbstractContextManager[object]
    """Whoever times something holds it. That includes cuDNN, when it chooses its kernels."""


def find_target(arguments: argparse.Namespace) -> tuple[str, str]:
    """And the device of PyTorch."""
    if arguments.rehearse:
        return "cuda-emulator{outputs=device}", "cpu"
    if torch.cuda.is_available():
        target = arguments.target or options_for_device([torch.empty(1, device="cuda")])["target"]
        name, _, options = target.removesuffix("}").partition("{")
        return f"{name}{{{options} tf32=true}}" if arguments.tf32 else target, "cuda"
    if not torch.backends.mps.is_available():
        sys.exit("PyTorch finds no GPU; install its build for CUDA, or try this script on the CPU with --rehearse")
    return arguments.target or "webgpu", "mps"


def finished(call: Call, device: str) -> None:
    call()
    getattr(torch, device).synchronize()


def peers_for(case: Case) -> Iterator[Call | None]:
    for name, peer in GPU_PEERS.items():
        try:
            call = peer(case)
            if call is not None:
                for _ in range(WARM_UPS):
                    finished(call, case.x.device.type)
        except Exception as error:
            print(f"{name} failed: {str(error).strip().splitlines()[:1]}", file=sys.stderr)
            call = None
        yield call


def kernel_times(executable: Executable, x: torch.Tensor) -> list[tuple[str, float]]:
    """Only for a model that is one piece, on CUDA."""
    launches = [step for step in plan_of(executable.bundle).steps if isinstance(step, Launch)]
    if len(launches) != 1:
        return []
    program = backend_named(launches[0].backend).load(executable.bundle.pieces[0], 1)
    if not isinstance(program, CudaProgram):
        return []
    program.run([x])
    return program.launch_times(REPEATS if x.is_cuda else 1)


def measure(name: str, case: Case, executable: Executable, peers: Sequence[Call | None], rounds: int) -> Result:
    """The expected results are PyTorch's in f64, from the weights and the input as they are in the case's type."""
    device = case.x.device.type
    exact_device = "cpu" if device == "mps" else device
    exact_x = case.x.to(exact_device, torch.float64 if case.x.is_floating_point() else None)
    expected = copy.deepcopy(case.module).to(exact_device, torch.float64)(exact_x)

    def run() -> torch.Tensor:
        return run_on_tensors(executable, {executable.inputs[0].name: case.x})[0]

    def error_of(result: torch.Tensor) -> float:
        return float((result.to(exact_device) - expected).abs().max() / expected.abs().max())

    # The second run replays a graph.
    errors, eager_error = [error_of(run()) for _ in range(2)], error_of(case.module(case.x))
    engines = [run, *peers]
    own, *others = times = interleaved([partial(finished, call, device) for call in engines if call], rounds)
    medians = iter(f"{1e3 * statistics.median(column):.4g}" for column in times)
    ratio = min((median_ratio(other, own) for other in others), default=0)
    cells = [next(medians) if engine else "not available" for engine in engines]
    on_cpu = len(executable.placement.fallen_back)
    print_row(name, *cells, f"{ratio:.2f}", on_cpu, f"{max(errors):.0e}", f"{eager_error:.0e}")
    tolerance = COARSE_TOLERANCE if case.tf32 or next(case.module.parameters()).dtype != torch.float32 else TOLERANCE
    is_right = all(math.isfinite(error) and error <= max(tolerance, EAGER_ERRORS * eager_error) for error in errors)
    return Result(name, is_right, ratio >= AIMS.get(len(case.x), 0), kernel_times(executable, case.x))


def result_for(name: str, type: str, batch: int, turns: Turns, arguments: argparse.Namespace) -> Result:
    torch.set_grad_enabled(False)
    torch.backends.cuda.matmul.allow_tf32 = torch.backends.cudnn.allow_tf32 = arguments.tf32
    torch.backends.cudnn.benchmark = True
    title, (target, device) = f"{name}, {type}, batch {batch}", find_target(arguments)
    try:
        try:
            module, x = NETWORKS[name].module().to(TYPES[type]), NETWORKS[name].example(batch)
            x = x.to(TYPES[type]) if x.is_floating_point() else x
            with tempfile.TemporaryDirectory() as folder:
                torch.onnx.export(module, (x,), path := Path(folder) / "model.onnx", verbose=False)
                case = Case(module.to(device), x.to(device), path, arguments.tf32)
                with turns.gpu:
                    choose_convolutions(case)
                peers, executable = list(peers_for(case)), glow.compile(path, target=target)
            # This loads it.
            executable.takes(case.x)
        finally:
            turns.all_are_ready.wait()
        with turns.gpu:
            return measure(title, case, executable, peers, arguments.rounds)
    except glow.GlowError as error:
        print(f"{title}: {error}", file=sys.stderr)
        return Result(title, False, False, [])


def results_for(cases: Sequence[tuple[str, str, int]], arguments: argparse.Namespace) -> list[Result]:
    """CUDA does not survive a fork."""
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, ProcessPoolExecutor(len(cases), context) as pool:
        turns = Turns(manager.Barrier(len(cases)), manager.Lock())
        futures = [pool.submit(result_for, *case, turns, arguments) for case in cases]
        return [future.result() for future in futures]


def print_kernels(result: Result) -> None:
    """Each launch ran alone and again and again, so its operands were in the cache if they fit."""
    counts, totals = Counter(name for name, _ in result.kernels), dict[str, float]()
    for name, seconds in result.kernels:
        totals[name] = totals.get(name, 0) + seconds
    print(f"\n{result.name}\n")
    print_header("Kernel", "Launches", "Each, us", "Share")
    for name, seconds in sorted(totals.items(), key=lambda item: -item[1]):
        print_row(name, counts[name], f"{1e6 * seconds / counts[name]:.1f}", f"{seconds / sum(totals.values()):.1%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=list(NETWORKS), help=f"of {', '.join(NETWORKS)}")
    parser.add_argument("--types", nargs="+", choices=TYPES, default=list(TYPES))
    parser.add_argument("--batches", nargs="+", type=int, default=list(AIMS))
    parser.add_argument("--target", help='such as "cuda{arch=sm_80 outputs=device}"; by default what suits the GPU')
    parser.add_argument("--tf32", action="store_true", help="let every engine use tf32, on an NVIDIA GPU")
    parser.add_argument("--jobs", type=int, default=1, help="cases that compile at once, and share the GPU's memory")
    parser.add_argument("--rounds", type=int, default=6)
    parser.add_argument("--rehearse", action="store_true", help="try this script with every engine on the CPU")
    parser.add_argument("--check", action="store_true", help=f"also fail below these ratios for these batches: {AIMS}")
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.models if name not in NETWORKS]:
        parser.error(f"unknown models: {', '.join(unknown)}")
    target, _ = find_target(arguments)
    print("A rehearsal on the CPU: these are not the times of a GPU.\n" if arguments.rehearse else f"{target}\n")
    engines = (f"{name}, ms" for name in ("Glow", *GPU_PEERS))
    print_header("Model", *engines, "Faster peer / Glow", "Nodes on the CPU", "Error", "Eager's error")
    cases, jobs = list(product(arguments.models, arguments.types, arguments.batches)), max(arguments.jobs, 1)
    results = [x for first in range(0, len(cases), jobs) for x in results_for(cases[first : first + jobs], arguments)]
    for result in results:
        if result.kernels:
            print_kernels(result)
    if wrong := [result.name for result in results if not result.is_right]:
        sys.exit(f"these fail, or disagree with PyTorch: {'; '.join(wrong)}")
    if arguments.check and (slow := [result.name for result in results if not result.meets_aim]):
        sys.exit(f"these miss the aim: {'; '.join(slow)}")


if __name__ == "__main__":
    main()
