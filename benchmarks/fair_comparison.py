"""Checks model-runner --against-default: it must report a loss where there is one, and nothing otherwise."""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import onnx

from zoo import Model, cpu_name, print_header, print_row

IDLE_EDIT, HARMFUL_EDIT = "--insert-after=cse:cse", "--skip-pass=fuse-epilogues"
FALSE_ALARMS = 1 / 20
SHARE_EXPLAINED = 0.5
"""Of the model's loss, the least that the kernels which are reported as slower must account for."""


def compared(model: Model, edit: str, threads: int) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.json"
        options = [*model.shape_options(), f"--inputs={model.inputs_path}", f"--threads={threads}", f"--json={report}"]
        subprocess.check_output(["model-runner", str(model.path), *options, edit, "--against-default"])
        return json.loads(report.read_text())["models"][0]


def faults_without_change(model: Model, runs: int, threads: int) -> Iterator[str]:
    reports = [compared(model, IDLE_EDIT, threads) for _ in range(runs)]
    alarms = sum(report["verdict"] != "no difference" or report["kernels"] != [] for report in reports)
    width = sum(report["speedup"]["high"] - report["speedup"]["low"] for report in reports) / runs
    print_row(model.name, IDLE_EDIT, f"no difference in {runs - alarms} of {runs}; intervals {width:.1%} wide")
    if alarms > runs * FALSE_ALARMS:
        yield f"{model.name}: a difference in {alarms} of {runs} runs, where there is none"


def faults_without_epilogues(model: Model, threads: int) -> Iterator[str]:
    """The right kernels are those that fall apart, and so compute several of the model's nodes."""
    report = compared(model, HARMFUL_EDIT, threads)
    nodes = {node.name for node in onnx.load(model.path, load_external_data=False).graph.node}
    slower = [group for group in report["kernels"] if group["verdict"] == "slower"]
    split = [x for x in slower if len(x["edited"]) > len(x["default"]) and len(nodes.intersection(x["nodes"])) > 1]
    loss = report["edited_ms"] - report["default_ms"]
    share = sum(group["edited_ms"] - group["default_ms"] for group in split) / loss
    found = f"{len(slower)} of {len(report['kernels'])} groups slower, {len(split)} split, with {share:.0%} of the loss"
    print_row(model.name, HARMFUL_EDIT, f"{report['verdict']}, {report['speedup']['value']:.3f}; {found}")
    if report["verdict"] != "slower" or share < SHARE_EXPLAINED:
        yield f"{model.name}: the loss without fuse-epilogues does not show on the kernels that fell apart"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=["mobilenet_v2"], help="folders of build/zoo")
    parser.add_argument("--runs", type=int, default=20, help="with the edit that changes nothing")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--check", action="store_true", help="fail on too many false alarms, or a loss that is missed")
    arguments = parser.parse_args()
    print(f"{cpu_name()}, {arguments.threads} thread(s)\n")
    print_header("Model", "Edit", "Reported")
    faults: list[str] = []
    for model in map(Model, arguments.models):
        faults += faults_without_epilogues(model, arguments.threads)
        faults += faults_without_change(model, arguments.runs, arguments.threads)
    if faults and arguments.check:
        sys.exit("\n".join(faults))


if __name__ == "__main__":
    main()
