"""Times Glow, ONNX Runtime and OpenVINO in alternating rounds, after checking that they agree.

The ratio is the faster peer's time over Glow's, so above 1 Glow is the fastest.
"""

import argparse
import math
import statistics
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

from peers import PEERS
from quantized import ERROR_MARGIN, distance
from speed_tables import Row, Timing, heading, mean_row, write_table
from timing import interleaved, median_ratio

from glow.compiler import compile_bundle
from glow.runtime.executable import Executable
from glow.support.arrays import Array
from glow.targets.backend import Bundle
from glow.targets.dot_products import dot_product_of
from glow.targets.machine import Machine, machine_named
from glow.targets.matrix_tiles import has_matrix_tiles
from zoo import ARCHITECTURES, DOWNLOADED, FLOAT_MODELS, SERVING, TOLERANCE, Model, cpu_name, relative_error

INT8 = ("resnet50_int8", "minilm_int8")
TOLERANCES = {"piper": 2e-3, "kokoro": sys.float_info.max, "resnet50_int8": 0.05}
"""These amplify a change in a last bit. Kokoro's waveform need only be finite; a test compares it stage by stage."""
DYNAMICALLY_QUANTIZED = {"minilm_int8": "minilm"}
"""With their float models. A last bit of the norms' weights moves ONNX Runtime's own result by up to 0.1."""


@dataclass(frozen=True)
class Group:
    models: Sequence[str]
    each: float
    """The least ratio that each model must reach."""
    mean: float = 0
    """Likewise for the geometric mean."""


def groups_for(machine: Machine) -> dict[str, Group]:
    each, mean = (1.1, 1.5) if has_matrix_tiles(machine) else (1.05, 1.3)
    dot = dot_product_of(machine)
    return {
        "tiny": Group(FLOAT_MODELS[:1], each=1.0),
        "zoo": Group(FLOAT_MODELS[1:], each, mean),
        "serving": Group(SERVING, each=1.0),
        "others": Group(ARCHITECTURES[:7], each, mean),
        "more": Group(ARCHITECTURES[7:], each, mean),
        "published": Group(DOWNLOADED, each=1.0, mean=1.25),
        "int8": Group(INT8, each=1.05 if dot is not None and dot.bits == 8 else 0),
    }


GROUPS = groups_for(machine_named(None))
DEFAULT_GROUPS = ("tiny", "zoo", "serving", "others")


def require_agreement(model: Model, own: Sequence[Array], peer: Sequence[Array]) -> None:
    """With ONNX Runtime. A dynamically quantized model must instead be as close to the float one as it is there."""
    if model.name in DYNAMICALLY_QUANTIZED:
        exact = Model(DYNAMICALLY_QUANTIZED[model.name]).session().run(None, model.inputs())[0]
        error, allowed = distance(own[0], exact), ERROR_MARGIN * distance(peer[0], exact)
    else:
        error, allowed = relative_error(own, peer), TOLERANCES.get(model.name, TOLERANCE)
    if not error <= allowed:
        sys.exit(f"{model.name} has an error of {error:.1e}, where {allowed:.1e} is allowed")


def measure(model: Model, bundle: Bundle, threads: int, rounds: int) -> Timing:
    engines = [Executable(bundle, threads).run, *(start(model, threads) for start in PEERS.values())]
    runs = [partial(model.workload(), engine) for engine in engines if engine is not None]
    require_agreement(model, runs[0](), runs[1]())
    runs[-1]()
    own, *peers = times = interleaved(runs, rounds)
    medians = map(statistics.median, times)
    seconds = [math.nan if engine is None else next(medians) for engine in engines]
    return Timing(seconds, min(median_ratio(peer, own) for peer in peers))


def misses(group: Group, rows: Sequence[Row]) -> Iterator[str]:
    for row in rows:
        least = group.mean if row.is_mean else group.each
        for threads, timing in row.timings.items():
            if timing.ratio < least:
                yield f"{row.name}: {timing.ratio:.2f} on {threads} thread(s), under {least}"


def chosen(names: Sequence[str], groups: Mapping[str, Group]) -> Iterator[tuple[str, Group]]:
    """A single model keeps the bar of its group."""
    for name in names:
        each = next((group.each for group in groups.values() if name in group.models), 0)
        yield name, groups.get(name, Group([name], each))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=DEFAULT_GROUPS, help=f"folders of build/zoo, or {list(GROUPS)}")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2])
    parser.add_argument("--rounds", type=int, default=6)
    parser.add_argument("--cpu", help="compile for this CPU; the peers still use all that the machine has")
    parser.add_argument("--write", action="store_true", help="time all groups, for this CPU's table in the docs")
    parser.add_argument("--check", action="store_true", help="fail if a ratio is below its bar")
    arguments = parser.parse_args()
    if arguments.write and arguments.cpu:
        parser.error("--write is for this machine's own CPU")
    machine = machine_named(arguments.cpu)
    groups = dict(chosen(list(GROUPS) if arguments.write else arguments.models, groups_for(machine)))
    if missing := [x for group in groups.values() for x in group.models if not Model(x).inputs_path.exists()]:
        parser.error(f"not in build/zoo: {', '.join(missing)}; `make zoo` exports the models")
    print(f"{cpu_name()}, in milliseconds\n\n{heading(arguments.threads)}")
    table: list[Row] = []
    missed: list[str] = []
    for title, group in groups.items():
        rows = []
        for model in map(Model, group.models):
            bundle = compile_bundle(model.path, model.pinned_shapes(), cpu=arguments.cpu, cache=True)
            rows.append(Row(model.name, {n: measure(model, bundle, n, arguments.rounds) for n in arguments.threads}))
            print(rows[-1], flush=True)
        if group.mean:
            rows.append(mean_row(title, rows))
            print(rows[-1], flush=True)
        table += rows
        missed += misses(group, rows)
    if arguments.write:
        write_table(machine, table)
    if missed and arguments.check:
        sys.exit("\n".join(missed))


if __name__ == "__main__":
    main()
