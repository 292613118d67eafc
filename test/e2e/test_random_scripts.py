"""Any legal script gives the results of the kernel as it was written. test/acceptance runs many more seeds."""

import pytest
from random_scripts import check_script


@pytest.mark.parametrize("seed", range(12))
def test_random_script(seed, tmp_path):
    check_script(seed, tmp_path)
