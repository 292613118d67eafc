"""Many random transfers, masked contractions and scans, against numpy."""

import pytest
import vector_cases

TO_SCF = ("convert-vector-to-scf{lower-tensors}", "convert-vector-to-scf{lower-tensors full-unroll target-rank=0}")


@pytest.mark.parametrize("seed", range(150))
def test_transfer(tmp_path, seed):
    case = vector_cases.transfer(seed)
    case.check(tmp_path, opt_level=2 * (seed % 3 == 0))
    case.check(tmp_path, passes=f"decompose-ops,{TO_SCF[seed // 2 % 2]}")


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.parametrize("make", [vector_cases.masked_contraction, vector_cases.scan])
def test_reduction(tmp_path, make, seed):
    make(seed).check(tmp_path)
