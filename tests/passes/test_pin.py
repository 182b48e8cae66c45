"""`pin` and `clear-devices`."""

import numpy as np
import pytest

import irdump
from irdump.ir.model import Model, ModelSignature, SignatureTensor
from irdump.ir.types import FLOAT32
from irdump.passes import Endpoints, RefusalError, pin_inputs
from irdump.passes.rewrites.pin import without_pins
from tests.passes.graphs import apply, edges, kinds


def one_input(dtype, shape):
    builder = irdump.Builder()
    builder.op("Identity", builder.placeholder("x", dtype, shape), name="y")
    return builder.module


def pinned(dtype, shape, given):
    return apply([pin_inputs({"x": given})], one_input(dtype, shape)).graph.operations[0].attributes["value"]


def with_signature():
    builder = irdump.Builder()
    rate = builder.op("PlaceholderWithDefault", builder.constant(1.0, name="default"), name="rate", shape=[])
    builder.op("Mul", builder.placeholder("x", "float", [2]), rate, name="y")
    x, rate, y = (SignatureTensor(f"{name}:0", FLOAT32.tensor) for name in ("x", "rate", "y"))
    signatures = {"a": ModelSignature({"in": x, "keep": rate}, {"out": y}), "b": ModelSignature({"r": rate}, {})}
    builder.module.model = Model(signatures=signatures)
    return builder.module


@pytest.mark.parametrize(
    ("dtype", "shape", "given", "found_shape", "values"),
    [
        ("bool", [], "false", (), [False]),
        ("bool", None, "True", (), [True]),
        ("bool", [], 1, (), [True]),
        ("float", [], ".5", (), [0.5]),
        ("float", [None], "[1., -inf, 1e2]", (3,), [1, -np.inf, 100]),
        ("bfloat16", [], "0.5", (), [0.5]),
        ("int64", [1, 2], "[[1,9007199254740993]]", (1, 2), [1, 9007199254740993]),
        ("int32", [None], "[]", (0,), []),
        ("uint8", [2], np.array([1, 255]), (2,), [1, 255]),
        ("string", [], "[x].npy", (), [b"[x].npy"]),
        ("string", None, "false", (), [b"false"]),
        ("string", [2], '["nan","\u00e9"]', (2,), [b"nan", "\u00e9".encode()]),
        ("string", [], b"a\0", (), [b"a\0"]),
    ],
)
def test_a_value_takes_the_type_of_its_input(dtype, shape, given, found_shape, values):
    tensor = pinned(dtype, shape, given)
    assert (tensor.dtype.name, tensor.shape, tensor.values()) == (dtype, found_shape, values)


@pytest.mark.parametrize(
    ("dtype", "shape", "given", "cause"),
    [
        ("bool", [], "no", "write one such as true or false"),
        ("bool", [], "2", "cannot hold"),
        ("int32", [], "0.5", "cannot hold"),
        ("uint8", [], "-1", "cannot hold"),
        ("half", [], "1e9", "cannot hold"),
        ("float", [], "null", "cannot hold"),
        ("float", [2], "1", "is 2, but the given array is scalar"),
        ("float", None, "[[1],[2,3]]", "unequal lengths"),
        ("string", [2], '["a",1]', "cannot hold"),
    ],
)
def test_a_value_that_does_not_fit_is_refused(dtype, shape, given, cause):
    with pytest.raises(irdump.UsageError, match=cause):
        pinned(dtype, shape, given)


def test_a_value_comes_from_a_file_but_never_from_a_pickle(tmp_path):
    file = str(tmp_path / "x.npy")
    np.save(file, np.array([[1.0, 2.0]]))
    assert pinned("float", [None, 2], file).values() == [1, 2]
    np.save(file, np.array([{}], object))
    with pytest.raises(irdump.InputError, match="cannot be read"):
        pinned("float", None, file)


@pytest.mark.parametrize("name", ["keep", "rate", "rate:0"])
def test_a_pinned_input_leaves_every_signature_and_the_feeds(name):
    before = with_signature()
    endpoints = without_pins(Endpoints(input_shapes={"r": ()}).with_signature(before, "a"), before, [name])
    assert endpoints == Endpoints(["x:0"], ["y:0"])
    module = apply([pin_inputs({name: 0.5})], before)
    assert kinds(module.graph) == {"rate": "Const", "x": "Placeholder", "y": "Mul"}
    assert {key: list(one.inputs) for key, one in module.signatures.items()} == {"a": ["in"], "b": []}


def test_a_pin_folds_its_conditions_although_the_endpoints_still_feed_it():
    builder = irdump.Builder()
    switch = builder.op("Switch", builder.placeholder("x", "float"), builder.placeholder("p", "bool"), name="s")
    builder.op("Merge", [builder.op("Neg", switch.results[0]), switch.results[1]], name="y")
    module = apply([pin_inputs({"p": True}), "prune"], builder.module, fetches=["y"], feeds=["x", "p"])
    assert edges(module.graph) == {"x": [], "p": [], "s": ["x"], "y": ["s"]}


@pytest.mark.parametrize(
    ("values", "cause"),
    [({"kep": 1}, "did you mean 'keep'"), ({"y": 1}, "only an input"), ({"keep": 1, "r": 2}, "two different values")],
)
def test_a_bad_name_is_refused(values, cause):
    with pytest.raises(irdump.UsageError, match=cause):
        apply([pin_inputs(values)], with_signature())


def test_a_handle_cannot_be_pinned():
    with pytest.raises(RefusalError, match="no value of that type"):
        pinned("resource", [], "1")


def test_devices_are_cleared_in_functions_too():
    builder = irdump.Builder()
    function = builder.function("f", ["a:float"], ["r:float"])
    function.returns(function.op("Neg", *function.arguments, device="/GPU:1"))
    builder.op("f", builder.constant(1.0), device="/GPU:0", _mlir_assigned_device="/device:GPU:0")
    assert str(builder.module).count("GPU") == 3
    assert "GPU" not in str(apply(["clear-devices"], builder.module))


def test_an_input_inside_a_loop_is_refused():
    builder = irdump.Builder()
    builder.op("PlaceholderWithDefault", builder.op("Enter", 1.0, frame_name="loop"), name="x", shape=[])
    with pytest.raises(RefusalError, match="'x' cannot be pinned, because it is inside the loop 'loop'"):
        apply([pin_inputs({"x": 2})], builder.module)
