import pytest
from random_scripts import check_script


@pytest.mark.parametrize("seed", range(2000))
def test_random_script(seed, tmp_path):
    check_script(seed, tmp_path)
