"""Times MiniLM compiled for any batch and length against MiniLM compiled for 1x128, in alternating rounds."""

import sys
from functools import partial

from timing import interleaved, median_ratio

from glow.compiler import compile_bundle
from glow.runtime.executable import Executable
from zoo import TOLERANCE, Model, relative_error

ROUNDS, BAR = 21, 1.15


def main() -> None:
    model = Model("minilm")
    inputs, bundles = model.inputs(), [compile_bundle(model.path), compile_bundle(model.path, model.shapes())]
    ratios = []
    for threads in (1, 2):
        symbolic, pinned = (partial(Executable(bundle, threads).run, inputs) for bundle in bundles)
        if relative_error(symbolic(), pinned()) > TOLERANCE:
            sys.exit("the two builds disagree")
        ratios.append(median_ratio(*interleaved([symbolic, pinned], ROUNDS)))
        print(f"{threads} thread(s): the symbolic build takes {ratios[-1]:.2f} times as long as the pinned one")
    if max(ratios) > BAR:
        sys.exit(f"that is more than {BAR}")


if __name__ == "__main__":
    main()
