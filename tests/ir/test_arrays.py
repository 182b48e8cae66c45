import numpy as np
import pytest

from irdump.ir import Tensor, dtype_named
from irdump.ir.arrays import from_array, numpy_dtype, to_array


@pytest.mark.parametrize(
    ("name", "values", "numpy_name"),
    [
        ("float", [1.5, -2.0, -2.0], "float32"),
        ("half", [0.5, 1.0, 2.0], "float16"),
        ("bfloat16", [0.5, 1.0, -2.0], "float32"),
        ("int64", [-(2**63), 0, 1], "int64"),
        ("uint8", [255, 255, 255], "uint8"),
        ("qint8", [-1, 0, 1], "int8"),
        ("bool", [True, False, False], "bool"),
        ("complex64", [1j, 2, 3], "complex64"),
        ("string", [b"a\0", b"", b""], "object"),
    ],
)
def test_both_ways(name, values, numpy_name):
    tensor = Tensor.of_values(dtype_named(name), (1, 3), values)
    array = to_array(tensor)
    assert (array.tolist(), array.dtype.name) == ([values], numpy_name)
    assert from_array(array, tensor.dtype) == tensor


def test_a_huge_splat_takes_no_memory():
    assert to_array(Tensor.of_values(dtype_named("float"), (2**20, 2**20), [3.0])).strides == (0, 0)


def test_the_type_follows_from_the_array_whatever_its_byte_order():
    assert from_array(np.array([1, 2], ">i2")) == Tensor.of_values(dtype_named("int16"), (2,), [1, 2])
    assert from_array(["a"]).strings == (b"a",)
    assert numpy_dtype(dtype_named("float_ref")) == np.float32


def test_refuses_what_the_other_side_cannot_hold():
    with pytest.raises(ValueError, match="elided"):
        to_array(Tensor(dtype_named("float"), (2,), is_elided=True))
    with pytest.raises(ValueError, match="no type for int4"):
        to_array(Tensor.of_values(dtype_named("int4"), (), [1]))
    with pytest.raises(ValueError, match="no tensor type"):
        from_array(np.array([1], "timedelta64[s]"))
