import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seq2sparse.formats.writables.java_numbers import print_floats
from tests.support.dumps import java_double

# What OpenJDK 17 prints for each.
DOUBLES = (
    "0.0 -0.0 1.0 -2.5 0.001 9.99E-4 1.0E-4 1.25E-7 9999999.0 1.0E7 1.23456789E7 1.0E10 -1.5E22 100.0 "
    "1.287682056427002 1.7976931348623157E308 2.2250738585072014E-308 NaN Infinity -Infinity"
)
FLOATS = "0.1 1.0 0.001 1.0E-4 1.287682 1.6777216E7 3.4028235E38 NaN"


@pytest.mark.parametrize(("texts", "dtype"), [(DOUBLES, np.float64), (FLOATS, np.float32), ("", np.float64)])
def test_known_numbers(texts, dtype):
    assert print_floats(np.array(list(map(float, texts.split())), dtype)).to_pylist() == texts.split()


@settings(derandomize=True, deadline=None)
@given(st.lists(st.floats() | st.floats(-1e8, 1e8) | st.floats(width=32)))
def test_equals_the_plain_twin(numbers):
    assert print_floats(np.array(numbers * 2, float)).to_pylist() == list(map(java_double, numbers * 2))
