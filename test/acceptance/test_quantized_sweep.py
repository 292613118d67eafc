import pytest
from random_quantized import check_quantized_network


@pytest.mark.parametrize("seed", range(120))
def test_quantized_network_agrees_with_onnx_runtime(seed, tmp_path):
    check_quantized_network(seed, tmp_path)
