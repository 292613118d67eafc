import pytest
from random_networks import check_network


@pytest.mark.parametrize("seed", range(300))
def test_network_agrees_with_onnx_runtime(seed):
    check_network(seed)
