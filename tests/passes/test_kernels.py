"""The tables are checked against TensorFlow, and so are the folds of seeded random nodes."""

import random

import numpy as np
import pytest

from irdump.ir.arrays import to_array
from irdump.passes.rewrites.fold_constants.kernels import KERNELS
from irdump.tfg.builder import Builder
from irdump.tfg.registry import builtin_signature
from tests.passes import programs
from tests.passes.graphs import apply
from tests.sessions import graph_def_of

LOWEST, NAN = -(2**31), float("nan")
GRID = [[1, 2, 3], [4, 5, 6]]
FOLDED = [
    ("AddV2", [2**31 - 1, 1], {}, LOWEST),
    ("Mul", [[[1], [2]], [3, 4]], {}, [[3, 4], [6, 8]]),
    ("Div", [[-7, 7], [2, -2]], {}, [-3, -3]),
    ("FloorDiv", [[-7, 7], [2, -2]], {}, [-4, -4]),
    ("FloorDiv", [1.0, 0.1], {}, 10.0),
    ("FloorMod", [[-7, 7], [2, -2]], {}, [1, -1]),
    ("Mod", [[-7, 7], [2, -2]], {}, [-1, 1]),
    ("Round", [[0.5, 1.5, -2.5]], {}, [0, 2, -2]),
    ("Rsqrt", [4.0], {}, 0.5),
    ("Cast", [[-1.9, 1.9]], {"DstT": "int32"}, [-1, 1]),
    ("Cast", [300], {"DstT": "uint8"}, 44),
    ("Select", [[True, False], [[1, 2], [3, 4]], [[5, 6], [7, 8]]], {}, [[1, 2], [7, 8]]),
    ("SelectV2", [[True, False], [[1, 2], [3, 4]], [[5, 6], [7, 8]]], {}, [[1, 6], [3, 8]]),
    ("Sum", [GRID, -1], {"keep_dims": True}, [[6], [15]]),
    ("Prod", [[65536, 65536], 0], {}, 0),
    ("AddN", [[1, 2, 3]], {}, 6),
    ("Reshape", [GRID, [-1]], {}, [1, 2, 3, 4, 5, 6]),
    ("Transpose", [GRID, [1, 0]], {}, [[1, 4], [2, 5], [3, 6]]),
    ("ConcatV2", [[[1], [2, 3]], 0], {}, [1, 2, 3]),
    ("ExpandDims", [[1, 2], -1], {}, [[1], [2]]),
    ("Squeeze", [[[1], [2]]], {}, [1, 2]),
    ("Fill", [[2], 7], {}, [7, 7]),
    ("BroadcastTo", [[1, 2], [2, 2]], {}, [[1, 2], [1, 2]]),
    ("Tile", [[1, 2], [2]], {}, [1, 2, 1, 2]),
    ("Range", [5, 0, -2], {}, [5, 3, 1]),
    ("GatherV2", [GRID, [2, 0], 1], {}, [[3, 1], [6, 4]]),
    ("Slice", [GRID, [1, 1], [1, -1]], {}, [[5, 6]]),
    (
        "StridedSlice",
        [GRID, [-1, 0], [0, 0], [1, -1]],
        {"shrink_axis_mask": 1, "begin_mask": 2, "end_mask": 2},
        [6, 5, 4],
    ),
    ("StridedSlice", [[1, 2], [0, 0], [0, 0], [1, 1]], {"ellipsis_mask": 1, "new_axis_mask": 2}, [[1], [2]]),
]
LEFT = [
    ("Div", [1, 0], {}),
    ("FloorMod", [1, 0], {}),
    ("FloorDiv", [LOWEST, -1], {}),
    ("Mod", [LOWEST, -1], {}),
    ("Pow", [2, -1], {}),
    ("RealDiv", [0.0, 0.0], {}),
    ("Maximum", [NAN, 1.0], {}),
    ("Mul", [1e-30, 1e-10], {}),
    ("Greater", [1e-40, 0.0], {}),
    ("Cast", [3e9], {"DstT": "int32"}),
    ("Cast", [NAN], {"DstT": "int32"}),
    ("Add", ["a", "b"], {}),
    ("AddV2", [[1, 2], [1, 2, 3]], {}),
    ("AddV2", [[[0]] * 200, list(range(200))], {}),
    ("Fill", [[2**30, 2**30], 1.0], {}),
    ("Tile", [[1, 2], [2**30]], {}),
    ("Range", [0, 2**30, 1], {}),
    ("Range", [3, 0, 1], {}),
    ("Reshape", [GRID, [-2]], {}),
    ("GatherV2", [[1, 2], -1, 0], {}),
    ("Slice", [[1, 2], [1], [2]], {}),
]


def one_node(op_type, inputs, attributes):
    b = Builder()
    b.op(op_type, *inputs, name="out", **attributes)
    return b.module


def folded(module):
    out = apply("fold-constants", module, "out").graph.operations[-1]
    return to_array(out.attributes["value"]) if out.op_type == "Const" else None


@pytest.mark.parametrize(("op_type", "inputs", "attributes", "expected"), FOLDED)
def test_computes(op_type, inputs, attributes, expected):
    assert folded(one_node(op_type, inputs, attributes)).tolist() == expected


@pytest.mark.parametrize(("op_type", "inputs", "attributes"), LEFT)
def test_leaves_what_fails_depends_on_the_machine_or_is_large(op_type, inputs, attributes):
    assert folded(one_node(op_type, inputs, attributes)) is None


@pytest.mark.tensorflow
def test_the_table_is_what_tensorflow_computes():
    for *node, expected in FOLDED:
        assert programs.evaluate(graph_def_of(one_node(*node)), ["out:0"])[0].tolist() == expected, node


def random_node(op_type, chance):
    """Its operands are often ones that the op rejects."""
    b = Builder()
    signature = builtin_signature(op_type)
    dtype = chance.choice(["int32", "int32", "int64", "float", "float", "double", "half", "uint8", "bool"])
    shape = [chance.randint(chance.random() > 0.1, 3) for _ in range(chance.randint(0, 3))]
    length = chance.choice([len(shape), 1, 2])

    def operand(arg):
        is_data = arg.type_attr in ("T", "SrcT", "Tparams") or (arg.dtype and arg.dtype.name == "bool")
        own = arg.dtype.name if arg.dtype else dtype if is_data else "int32"
        dims = shape[chance.random() < 0.2 :] if is_data else [length]
        if op_type == "Range" or (arg.name in ("axis", "dim", "value") and op_type != "Unpack"):
            dims = []
        pool = [-3, -1, 0, 0, 1, 1, 2, 2, 3]
        if is_data:
            pool += [0.5, -2.5, 0.1, 1e4] if own in ("float", "double", "half") else [7, 100, 2**31 - 1, LOWEST]
        values = np.array([chance.choice(pool) for _ in range(int(np.prod(dims)))]).reshape(dims)
        return b.constant(values.astype({"float": "float32"}.get(own, own)), own)

    inputs = [[operand(arg), operand(arg)] if arg.number_attr else operand(arg) for arg in signature.inputs]
    choices = {"DstT": ["int32", "float", "half", "bool", "uint8"], "keep_dims": [True, False], "axis": [0, 1, -1]}
    choices |= {name: [0, 0, 0, 1, 2, 3] for name in signature.attributes if name.endswith("_mask")}
    choices |= {"num": [1], "squeeze_dims": [[], [0], [-1]]}
    attributes = {name: chance.choice(values) for name, values in choices.items() if name in signature.attributes}
    b.op(op_type, *inputs, name="out", **attributes)
    return b.module


@pytest.mark.tensorflow
@pytest.mark.parametrize("op_type", KERNELS)
def test_each_fold_is_what_tensorflow_computes(op_type):
    import tensorflow as tf

    chance, compared = random.Random(op_type), 0
    for _ in range(400):
        module = random_node(op_type, chance)
        if (ours := folded(module)) is None:
            continue
        node = module.graph.operations[-1]
        signature = builtin_signature(op_type)
        operands = iter(tf.constant(to_array(value.op.attributes["value"])) for value in node.inputs)
        given = {
            a.name: [next(operands), next(operands)] if a.number_attr else next(operands) for a in signature.inputs
        }
        inferred = {name for arg in signature.inputs for name in (arg.type_attr, arg.number_attr)}
        for name in node.attributes.keys() - inferred:
            value = node.attributes[name]
            given[name] = tf.as_dtype(value.number) if hasattr(value, "number") else value
        renamed = {"dim": "axis", "squeeze_dims": "axis", "reduction_indices": "axis"}
        renamed |= {"t": "x", "e": "y"} if op_type == "Select" else {}
        try:
            theirs = getattr(tf.raw_ops, op_type)(**{renamed.get(key, key): value for key, value in given.items()})
        except (tf.errors.NotFoundError, tf.errors.InvalidArgumentError) as error:
            assert "not in the list of allowed" in str(error) or "Could not find device" in str(error), str(module)
            continue
        theirs = np.asarray(theirs[0] if isinstance(theirs, list) else theirs)
        assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype), str(module)
        if ours.dtype.kind == "f":
            np.testing.assert_allclose(ours, theirs, rtol=8 * np.finfo(ours.dtype).eps, err_msg=str(module))
        else:
            np.testing.assert_array_equal(ours, theirs, err_msg=str(module))
        compared += 1
        if compared == 60:
            break
    assert compared >= 5
