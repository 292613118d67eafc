"""ONNX's node cases on the other targets: one for each operator and each set of element types, dealt in turn.

Linking proves that an object needs only that target's libc and libm, and running it checks the code generator.
"""

from itertools import cycle

import pytest
from cross_targets import TARGETS

from glow.testing.node_cases import check_case
from node_cases import all_cases, expected_failures

CHECKED = ("aarch64", "riscv", "cortex-m4", "cortex-m0", "javascript")


def one_of_each_kind():
    kinds = {}
    for name, case in sorted(all_cases().items()):
        values = (*case.model.graph.input, *case.model.graph.output)
        is_plain = all(value.type.HasField("tensor_type") for value in values)
        if is_plain and len(case.model.graph.node) == 1 and name not in expected_failures():
            types = frozenset(value.type.tensor_type.elem_type for value in values)
            kinds.setdefault((case.model.graph.node[0].op_type, types), name)
    return list(kinds.values())


@pytest.mark.parametrize(("name", "target"), list(zip(one_of_each_kind(), cycle(CHECKED))))
def test_operator(name, target, tmp_path):
    case = all_cases()[name]
    check_case(case, TARGETS[target].compile(case.model, tmp_path))
