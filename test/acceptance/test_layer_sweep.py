import pytest
from random_layers import LAYERS, check_layer


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("name", LAYERS)
def test_layer_agrees_with_its_oracle(name, seed):
    check_layer(name, seed)
