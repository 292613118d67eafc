"""Starts one engine on one model, and prints the seconds and the megabytes that it took. It loads no other engine."""

import json
import os
import re
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from glow.support.arrays import Array

Starter = Callable[[str, dict[str, Array]], Callable[[], object]]


def glow_starter() -> Starter:
    from glow import compile

    return lambda path, inputs: partial(compile(path, {name: x.shape for name, x in inputs.items()}).run, inputs)


def onnxruntime_starter() -> Starter:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    from onnxruntime import InferenceSession

    return lambda path, inputs: partial(InferenceSession(path).run, None, inputs)


def peak_megabytes() -> float:
    """The sum of the peaks of this process and of its children, which generate code."""

    def is_own(status: str) -> bool:
        return re.search(rf"^P?Pid:\s*{os.getpid()}$", status, re.MULTILINE) is not None

    def read(path: Path) -> str:
        try:
            return path.read_text()
        except OSError:
            return ""

    statuses = filter(is_own, map(read, Path("/proc").glob("[0-9]*/status")))
    return sum(int(size) for status in statuses for size in re.findall(r"VmHWM:\s*(\d+)", status)) * 1024 / 1e6


def main() -> None:
    engine, path, inputs_path = sys.argv[1:]
    starter = {"glow": glow_starter, "onnxruntime": onnxruntime_starter}[engine]()
    inputs, began = dict(np.load(inputs_path)), time.perf_counter()
    (run := starter(path, inputs))()
    first = time.perf_counter()
    run()
    print(json.dumps([(first - began) - (time.perf_counter() - first), peak_megabytes()]))


if __name__ == "__main__":
    main()
