"""Small models of kinds that broke other compilers. NAME.npz has the inputs and the right outputs."""

from pathlib import Path

import numpy as np
import pytest

from oracle import assert_close, build

CASES = sorted((Path(__file__).parent / "data" / "cases").glob("*.onnx*"))


def test_the_cases_are_there():
    assert len(CASES) == 16


@pytest.mark.parametrize("level", [0, 2])
@pytest.mark.parametrize("path", CASES, ids=lambda path: path.stem)
def test_case(path, level):
    with np.load(path.with_suffix(".npz")) as arrays:
        inputs = {name.removeprefix("in:"): arrays[name] for name in arrays if name.startswith("in:")}
        expected = [arrays[f"out:{position}"] for position in range(len(arrays) - len(inputs))]
    assert_close(build(path, opt_level=level).run(inputs), expected)
