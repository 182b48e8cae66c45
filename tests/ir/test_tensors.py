import copy
import math
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from irdump.ir import Dictionary, Float, FuncRef, Tensor, dtype_named
from irdump.ir.attributes import attribute_key

INT16 = dtype_named("int16")


@given(st.lists(st.integers(0, 1), min_size=1, max_size=6), st.sampled_from([0, 1, 63, 64, 65, 4095, 4097, 9000]))
def test_a_tensor_is_the_same_whether_or_not_its_tail_is_spelled_out(head, repeats):
    values = head + head[-1:] * repeats
    spelled, implied = (Tensor.of_values(INT16, (len(values),), given) for given in (values, head))
    assert spelled == implied
    assert spelled.values() == values
    assert spelled.expanded() == b"".join(spelled.blocks(7)) == b"".join(bytes([value, 0]) for value in values)
    assert spelled.is_splat == (len(set(values)) == 1)


@pytest.mark.parametrize(
    ("dtype", "values"),
    [
        ("bool", [True, False]),
        ("complex64", [1 - 2j, 0j]),
        ("string", [b"a", b""]),
        ("bfloat16", [1.5, -math.inf]),
        ("qint8", [-3, 4]),
    ],
)
def test_values_come_back(dtype, values):
    assert Tensor.of_values(dtype_named(dtype), (2,), values).values() == values


def test_bfloat16_rounds_to_the_nearest_even():
    assert [Float.of(1 + n / 256, dtype_named("bfloat16")).value for n in (1, 3)] == [1.0, 1.015625]


def test_a_dtype_stays_one_object():
    assert pickle.loads(pickle.dumps(INT16)) is copy.deepcopy(INT16) is INT16.ref.base is INT16


def test_a_key_tells_true_from_one_at_any_depth():
    one, true = (FuncRef("f", Dictionary(a=(value,))) for value in (1, True))
    assert attribute_key(one) != attribute_key(true)
    assert attribute_key(one) == attribute_key(copy.deepcopy(one))
