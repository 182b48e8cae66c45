import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra import numpy as arrays

from irdump.check.outputs import Output, compare

NAN, INF = np.nan, np.inf


def compared(first, second, dtype=np.float32, tolerance=1e-3):
    return compare("y", *(Output("t", np.array(values, dtype)) for values in (first, second)), tolerance)


@pytest.mark.parametrize(
    ("first", "second", "matches"),
    [
        (0, 0.0009, True),
        (0, 0.0011, False),
        (1000, 1000.9, True),
        (1000, 1001.1, False),
        (0.0, -0.0, True),
        (NAN, NAN, True),
        (NAN, 0, False),
        (0, NAN, False),
        (INF, INF, True),
        (INF, -INF, False),
        (INF, 3e38, False),
        (3e38, -3e38, False),
        ([], [], True),
    ],
)
def test_floats(first, second, matches):
    assert compared(first, second).matches is matches


@pytest.mark.parametrize(
    ("first", "second", "dtype", "differing", "index"),
    [
        ([[1, 500], [0, 2]], [[1, 502], [0.1, 2]], np.float32, 2, (1, 0)),
        ([9, 1], [0, NAN], np.float16, 2, (1,)),
        ([1j, 1], [1.1j, 1], np.complex64, 1, (0,)),
        ([2**62, 5], [2**62 + 1, 5], np.int64, 1, (0,)),
        ([0, -128], [100, 127], np.int8, 2, (1,)),
        ([1, 9], [2, 4], np.uint8, 2, (1,)),
        ([True, False], [True, True], bool, 1, (1,)),
        ([b"a", b"b"], [b"a", b"b\0"], object, 1, (1,)),
        (1, 2, np.int32, 1, ()),
    ],
)
def test_the_worst_element(first, second, dtype, differing, index):
    result = compared(first, second, dtype)
    assert (result.matches, result.differing, result.worst.index) == (False, differing, index)
    assert result.worst.first == np.array(first, dtype)[index]


def test_shapes_do_not_broadcast_and_types_count():
    assert not compared([1, 1], [[1, 1]]).matches
    assert not compare("y", Output("bfloat16", np.ones(1)), Output("float", np.ones(1)), 1).matches


def test_the_largest_difference_leaves_out_what_is_not_finite():
    assert compared([INF, 1, NAN], [INF, 1.5, NAN]).largest_difference == 0.5
    assert compared([NAN], [NAN]).is_all_nan


@given(arrays.arrays(arrays.floating_dtypes() | arrays.complex_number_dtypes(), arrays.array_shapes(min_dims=0)))
def test_anything_matches_itself_exactly(values):
    assert compared(values, values, values.dtype, tolerance=0).matches
