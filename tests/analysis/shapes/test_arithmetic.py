"""An element that inference claims has the bits that TensorFlow computes."""

import numpy as np
import pytest

from irdump.analysis.shapes import infer_shapes
from irdump.ir import Value
from irdump.tfg.builder import Builder

KNOWN = [
    ("Mul", [0.1, 10.0], {}, 1.0),
    ("Ceil", [0.5], {}, 1.0),
    ("Round", [2.5], {}, 2.0),
    ("Prod", [[224, 224, 3], 0], {}, 150528),
    ("Cast", [np.int64(2**24 + 1)], {"DstT": "float"}, 2.0**24),
]
UNKNOWN = [
    ("Mul", [1e-30, 1e-10], {}),
    ("Ceil", [-0.5], {}),
    ("Sum", [[2.0**24, 1.0, 1.0], 0], {}),
    ("Prod", [[0.1, 0.7, 100.0], 0], {}),
    ("Cast", [np.int64(2**62 + 2**38 + 1)], {"DstT": "float"}),
]


def inferred(op_type, inputs, attributes):
    b = Builder()
    operands = [b.constant(x.item(), x.dtype.name) if isinstance(x, np.generic) else x for x in inputs]
    node = b.op(op_type, *operands, **attributes)
    return infer_shapes(b.module).values(Value(node))


@pytest.mark.parametrize(("op_type", "inputs", "attributes", "expected"), KNOWN)
def test_computes(op_type, inputs, attributes, expected):
    assert inferred(op_type, inputs, attributes) == (expected,)


@pytest.mark.parametrize(("op_type", "inputs", "attributes"), UNKNOWN)
def test_claims_nothing_where_python_and_tensorflow_could_differ(op_type, inputs, attributes):
    assert inferred(op_type, inputs, attributes) is None
