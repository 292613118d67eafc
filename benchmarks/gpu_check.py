"""On a machine with a GPU: checks the zoo's results, and times it against the unfused lowering and the peers.

It uses CUDA if there is an NVIDIA GPU, and otherwise WebGPU. The peers are whichever of ONNX Runtime and PyTorch can
use that GPU, so install onnxruntime-gpu in place of onnxruntime, or torch and transformers, for them to take part.
Every engine takes numpy arrays and gives them, so the times include the copies.
"""

import argparse
import statistics
import sys
import warnings
from functools import partial

from gpu_peers import GPU_PEERS
from timing import interleaved, median_ratio

import glow
from glow.runtime.executable import Executable
from glow.support.errors import GlowWarning
from zoo import FLOAT_MODELS, TOLERANCE, Model, print_header, print_row, relative_error

MODELS = (*FLOAT_MODELS, "resnet50_batch8", "minilm_batch8")
AIM = 1.1
"""The least that the faster peer's time over Glow's is meant to be."""
TF32_TOLERANCE = 1e-2
UNFUSED = 1
"""The opt-level that has the same schedules, and a kernel for each op."""


def find_target() -> str:
    """The first that runs the smallest model on a real GPU."""
    model, reasons = Model("mlp"), []
    for target in ("cuda", "cuda{arch=sm_75}", "webgpu"):
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("error", GlowWarning)
                glow.compile(model.path, target=target).run(model.inputs())
            return target
        except (glow.GlowError, GlowWarning) as error:
            reasons.append(f"  {target.partition('{')[0]}: {error}")
    sys.exit("\n".join(["there is no GPU to check:", *dict.fromkeys(reasons)]))


def measure(model: Model, target: str, arguments: argparse.Namespace) -> tuple[bool, float | None]:
    """Whether the results are right, and the ratio to the faster peer."""
    inputs = model.inputs()
    own: list[Executable] = [
        glow.compile(model.path, model.shapes(), target=target, opt_level=level) for level in (2, UNFUSED)
    ]
    expected = model.session().run(None, inputs)
    # The second run replays what the first recorded.
    error = max(relative_error(executable.run(inputs), expected) for executable in own for _ in range(2))
    device = "cpu" if arguments.rehearse else target.partition("{")[0]
    peers = [peer(model, device, arguments.tf32) for peer in GPU_PEERS.values()]
    runs = [partial(run, inputs) for run in (*(executable.run for executable in own), *filter(None, peers))]
    fused, unfused, *others = times = interleaved(runs, arguments.rounds)
    medians = iter(f"{1e3 * statistics.median(column):.4g}" for column in times)
    cells = [next(medians) if engine else "not available" for engine in (*own, *peers)]
    ratio = min((median_ratio(other, fused) for other in others), default=None)
    on_cpu = len(own[0].placement.fallen_back)
    print_row(
        model.name,
        *cells,
        f"{median_ratio(unfused, fused):.2f}",
        f"{ratio:.2f}" if ratio else "",
        on_cpu,
        f"{error:.0e}",
    )
    return error <= (TF32_TOLERANCE if arguments.tf32 else TOLERANCE), ratio


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=MODELS, help="folders of build/zoo")
    parser.add_argument("--target", help='such as "cuda{arch=sm_90}"; by default the first that finds a GPU')
    parser.add_argument("--tf32", action="store_true", help="let every engine use tf32, on an NVIDIA GPU")
    parser.add_argument("--rounds", type=int, default=6)
    parser.add_argument("--rehearse", action="store_true", help="try this script with every engine on the CPU")
    parser.add_argument("--check", action="store_true", help=f"also fail if a ratio is below {AIM}")
    arguments = parser.parse_args()
    if missing := [name for name in ("mlp", *arguments.models) if not Model(name).inputs_path.exists()]:
        parser.error(f"not in build/zoo: {', '.join(missing)}; `make zoo` exports the models")
    target = "cuda-emulator" if arguments.rehearse else arguments.target or find_target()
    if arguments.tf32:
        name, _, options = target.removesuffix("}").partition("{")
        target = f"{name}{{{options} tf32=true}}"
    print("A rehearsal on the CPU: these are not the times of a GPU.\n" if arguments.rehearse else f"{target}\n")
    engines = (f"{name}, ms" for name in ("Glow", "Unfused", *GPU_PEERS))
    print_header("Model", *engines, "Unfused / Glow", "Faster peer / Glow", "Nodes on the CPU", "Error")
    try:
        results = {name: measure(Model(name), target, arguments) for name in arguments.models}
    except glow.GlowError as error:
        sys.exit(str(error))
    if wrong := [name for name, (is_right, _) in results.items() if not is_right]:
        sys.exit(f"these disagree with ONNX Runtime on the CPU: {', '.join(wrong)}")
    if arguments.check and (slow := [name for name, (_, ratio) in results.items() if (ratio or 0) < AIM]):
        sys.exit(f"these are not {AIM} times as fast as a peer, or have none: {', '.join(slow)}")


if __name__ == "__main__":
    main()
