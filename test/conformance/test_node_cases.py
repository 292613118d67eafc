import pytest

from node_cases import all_cases, parameters, run_case


@pytest.mark.parametrize("name", parameters(all_cases()))
def test_case(name):
    run_case(name)
