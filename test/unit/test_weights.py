"""Weights that are computed only when they are needed."""

import numpy as np

from glow.dialects.types import I32, tensor_type
from glow.dialects.weights import Deferred, array_of, elements_attribute, retyped, write_elements

NUMBERS = np.arange(200, dtype=np.float32).reshape(20, 10)


def deferred(writes):
    def write(out):
        writes.append(out)
        out += NUMBERS

    return elements_attribute(Deferred(NUMBERS.shape, NUMBERS.dtype, write))


def test_it_is_computed_once_when_it_is_first_read():
    attribute = deferred(writes := [])
    assert not writes
    for _ in range(2):
        np.testing.assert_array_equal(array_of(attribute), NUMBERS)
    assert len(writes) == 1


def test_it_is_written_in_place_under_any_type_after_a_read_that_kept_nothing():
    attribute, memory = deferred(writes := []), np.zeros(NUMBERS.nbytes + 8, np.uint8)
    array_of(attribute, keep=False)
    write_elements(retyped(attribute, tensor_type([200], I32)), memory)
    assert memory.tobytes() == NUMBERS.tobytes() + bytes(8)
    assert np.shares_memory(writes[1], memory)
