"""The tables are checked against TensorFlow, and so are the folds of seeded random nodes."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from irdump.ir.arrays import from_array, to_array
from irdump.passes.rewrites.fold_constants.kernels import KERNELS
from irdump.tfg.builder import Builder
from tests.passes import programs
from tests.passes.graphs import apply
from tests.sessions import graph_def_of

LOWEST, NAN = -(2**31), float("nan")
HALF, DOUBLE = np.float16, np.float64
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
    ("AddN", [[0.1, 0.2]], {}, 0.3),
    ("AddN", [[0.5, 0.25, -8.0]], {}, -7.25),
    ("AddN", [[HALF(1024), HALF(1), HALF(1)]], {}, 1026),
    ("Sum", [[-0.0, 0.0], 0], {}, 0.0),
    ("Sum", [[-1.0, -0.0, 1.0], 0], {}, 0.0),
    ("Sum", [[[0.125] * 100, [2.0**30] * 100], 1], {}, [12.5, 100 * 2.0**30]),
    ("Mean", [[1.0, 2.0, 4.0], 0], {}, 7 / 3),
    ("Prod", [[224.0, 224.0, 3.0], 0], {}, 150528),
    ("Prod", [[-2.0, 0.0, 3.0], 0], {}, -0.0),
    ("Max", [[0.0, -0.0, 1.0], 0], {}, 1),
    ("Maximum", [-0.0, -1.0], {}, -0.0),
    ("Relu", [[-1.0, 0.0, 2.0]], {}, [0.0, 0.0, 2.0]),
    ("Ceil", [-0.5], {}, -0.0),
    ("Sqrt", [[2.0] * 19], {}, [2**0.5] * 19),
    ("Reciprocal", [3.0], {}, 1 / 3),
    ("Pow", [2.0, [0.0, 1.0, 26.0]], {}, [1, 2, 2**26]),
    ("Pow", [3, 21], {}, 1870418611),
    ("Exp", [0.0], {}, 1),
    ("Log", [1.0], {}, 0),
    ("Cast", [DOUBLE(0.1)], {"DstT": "half"}, 0.1),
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
    ("AddN", [[-0.0, -0.0]], {}),
    ("Sum", [[-0.0], 0], {}),
    ("Mean", [[-0.0, -0.0], 0], {}),
    ("Maximum", [0.0, -0.0], {}),
    ("Minimum", [0.0, -0.0], {}),
    ("Max", [[-0.0, 0.0, -1.0], 0], {}),
    ("Min", [[-0.0, 0.0, 1.0], 0], {}),
    ("Relu", [-0.0], {}),
    ("FloorDiv", [-(2.0**-100), 2.0**30], {}),
    ("AddN", [[HALF(2048), HALF(1), HALF(1)]], {}),
    ("Sum", [[2.0**24, 1.0, 1.0], 0], {}),
    ("Sum", [[3 * 2.0**-127, -(2.0**-125), 2.0**-124], 0], {}),
    ("Sum", [[2.0**127, -(2.0**127), 2.0**127], 0], {}),
    ("Mean", [[0.1, 0.2, 0.3], 0], {}),
    ("Prod", [[0.1, 0.2, 0.3], 0], {}),
    ("Prod", [[2.0**-100, 2.0**100, 2.0**-100], 0], {}),
    ("Prod", [[2.0**100, 0.0, 2.0**100], 0], {}),
    ("Log", [2.0**26], {}),
    *[(function, [0.5], {}) for function in ("Exp", "Log1p", "Sin", "Cos", "Tanh")],
    ("Pow", [[15.0] * 16, [2.0] * 16], {}),
    ("Rsqrt", [[3.0] * 16], {}),
    ("Reciprocal", [[2.0] * 16], {}),
    ("Cast", [DOUBLE(1 + 2**-11 + 2**-30)], {"DstT": "half"}),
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

    def operand(value):
        if isinstance(value, np.generic):
            return b.constant(value.item(), from_array(value).dtype)
        return [*map(operand, value)] if op_type == "AddN" and isinstance(value, list) else value

    b.op(op_type, *map(operand, inputs), name="out", **attributes)
    return b.module


def folded(module):
    out = apply("fold-constants", module, "out").graph.operations[-1]
    return to_array(out.attributes["value"]) if out.op_type == "Const" else None


def assert_same_bits(array, expected):
    wanted = np.array(expected, array.dtype)
    assert (array.tolist(), array.tobytes()) == (wanted.tolist(), wanted.tobytes())


@pytest.mark.parametrize(("op_type", "inputs", "attributes", "expected"), FOLDED)
def test_computes(op_type, inputs, attributes, expected):
    assert_same_bits(folded(one_node(op_type, inputs, attributes)), expected)


@pytest.mark.parametrize(("op_type", "inputs", "attributes"), LEFT)
def test_leaves_what_fails_depends_on_the_machine_or_is_large(op_type, inputs, attributes):
    assert folded(one_node(op_type, inputs, attributes)) is None


@pytest.mark.tensorflow
def test_the_table_is_what_tensorflow_computes():
    for *node, expected in FOLDED:
        assert_same_bits(programs.evaluate(graph_def_of(one_node(*node)), ["out:0"])[0], expected)


@pytest.mark.tensorflow
@pytest.mark.parametrize("one_dnn", ["0", "1"])
def test_each_fold_has_the_bits_that_tensorflow_computes(one_dnn):
    """In a process of its own, because TensorFlow chooses its kernels once."""
    output = subprocess.check_output(
        [sys.executable, "-m", "tests.passes.differential", one_dnn, "16"],
        cwd=Path(__file__).parents[2],
        env={**os.environ, "TF_ENABLE_ONEDNN_OPTS": one_dnn},
    )
    report = json.loads(output)
    assert report["wrong"] == []
    share = {key: report["folded"][key] / tried for key, tried in report["tried"].items()}
    assert {key.split()[0] for key in share if share[key]} == KERNELS.keys()
    assert sum(report["folded"].values()) > 0.7 * sum(report["tried"].values())
    for op_type in "AddV2", "Mul", "RealDiv", "Sqrt", "Cast", "Maximum", "Relu", "AddN", "Sum", "Mean", "Prod":
        assert share[f"{op_type} float"] > 0.3, op_type
