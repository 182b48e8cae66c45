"""An element that inference claims has the bits that TensorFlow computes."""

import numpy as np
import pytest

from irdump.analysis.shapes import infer_shapes
from irdump.analysis.shapes.rules.arithmetic import BINARY, UNARY
from irdump.ir import Value
from irdump.tfg.builder import Builder
from tests.passes import differential

KNOWN = [
    ("Mul", [0.1, 10.0], {}, 1.0),
    ("Ceil", [0.5], {}, 1.0),
    ("Round", [2.5], {}, 2.0),
    ("Prod", [[224, 224, 3], 0], {}, 150528),
    ("Cast", [np.int64(2**24 + 1)], {"DstT": "float"}, 2.0**24),
]
UNKNOWN = [
    ("Ceil", [1e-40], {}),
    ("Greater", [1e-40, 0.0], {}),
    ("Mul", [1e-30, 1e-10], {}),
    ("Ceil", [-0.5], {}),
    ("Maximum", [0.0, -0.0], {}),
    ("Sum", [[2.0**24, 1.0, 1.0], 0], {}),
    ("Prod", [[0.1, 0.7, 100.0], 0], {}),
    ("Cast", [np.int64(2**62 + 2**38 + 1)], {"DstT": "float"}),
    ("Cast", [np.float64(0.1)], {"DstT": "float", "Truncate": True}),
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


@pytest.mark.tensorflow
@pytest.mark.parametrize("op_type", [*UNARY, *BINARY, "Sum", "Prod", "Max", "Min", "All", "Any"])
def test_each_element_has_the_bits_that_tensorflow_computes(op_type):
    rng, b = np.random.default_rng(list(op_type.encode())), Builder()
    nodes = [
        differential.add_node(b, op_type, *differential.random_node(rng, op_type, dtype, [(), (1,), (2,), (3,), (4,)]))
        for dtype in ("float32", "float64", "int32", "int64", "bool")
        for _ in range(40 * differential.has_kernel(op_type, dtype))
    ]
    shapes = infer_shapes(b.module)
    ours = {node.name: values for node in nodes if (values := shapes.values(Value(node)))}
    theirs = differential.run(b.module, list(ours))
    assert len(theirs) > len(nodes) / 10  # No reduction of floats is claimed, and nothing that overflows.
    for name, value in theirs.items():
        assert np.array(ours[name], value.dtype).tobytes() == value.tobytes(), (name, ours[name], value)
