"""Freezing, on built graphs with checkpoints. test_freeze_in_tensorflow.py runs the results."""

import numpy as np
import pytest

import irdump
from irdump.ir import Shape, Tensor
from irdump.ir.arrays import to_array
from irdump.ir.types import FLOAT32, RESOURCE
from irdump.model.checkpoint.shards import Cursor
from irdump.passes import PassManager, RefusalError
from tests import whole_models
from tests.model.checkpoint.cases import HALVES, NUMBERS
from tests.model.checkpoint.writer import Bundle
from tests.passes.graphs import apply, edges, kinds, ref_variable, variable
from tests.support import node_named


@pytest.fixture
def builder():
    return irdump.Builder()


@pytest.fixture
def frozen(builder, tmp_path):
    """Freezes the builder's graph for `y`, with these scalars or this bundle as its checkpoint."""

    def run(bundle=None, **scalars):
        bundle = bundle or Bundle()
        for key, value in scalars.items():
            bundle.add(key, np.float32(value) if type(value) is float else value)
        builder.module.origin.checkpoint = bundle.write(tmp_path / "model")
        return apply("freeze", builder.module, "y")

    return run


def value_of(module, name):
    return to_array(node_named(module.graph, name).attributes["value"]).tolist()


def read(builder, handle, name=""):
    return builder.op("ReadVariableOp", handle, dtype="float", name=name)


def restored(builder, key, part="", dtype="float"):
    return builder.op("RestoreV2", "prefix", [key], [part], dtypes=[dtype])


def matrix(builder, shape, dtype="float"):
    return builder.op("VarHandleOp", name="v", dtype=dtype, shape=shape, shared_name="v")


@pytest.mark.parametrize("name", whole_models.NAMES)
def test_a_whole_model_becomes_a_sound_graph_with_the_same_tensor_names(name):
    module = irdump.load(whole_models.FOLDER / name)
    result = apply("freeze", module)
    reread = irdump.import_graph(irdump.export_graph(result))
    assert not [fault for fault in irdump.verify(reread) if fault.is_error]
    op_types = {op.op_type for body in reread.bodies() for op in body}
    assert op_types.isdisjoint({"VarHandleOp", "VariableV2", "RestoreV2", "SaveV2", "StatefulPartitionedCall"})
    assert not any(op.device for op in reread.graph)
    assert result.signatures["serving_default"] == module.signatures["serving_default"]
    assert result.model.saver is None


def test_a_mutable_table_is_not_left_empty_for_want_of_a_checkpoint(builder, frozen):
    table = builder.op("MutableHashTableV2", name="table", key_dtype="int32", value_dtype="float")
    contents = restored(builder, "keys", dtype="int32"), restored(builder, "values")
    builder.op("LookupTableImportV2", table, *contents, name="fill")
    builder.op("LookupTableFindV2", table, 1, 0.0, name="y")
    with pytest.raises(RefusalError, match="need the tensor 'keys', and there is no checkpoint"):
        apply("freeze", builder.module, "y")
    result = frozen(keys=np.int32([1, 2]), values=np.float32([3, 4]))
    assert edges(result.graph)[result.model.init_op] == ["^fill"]
    assert (value_of(result, "RestoreV2/0"), value_of(result, "RestoreV2_1/0")) == ([1, 2], [3, 4])


def test_a_model_that_has_lost_its_restore_op_is_refused():
    module = irdump.load(whole_models.FOLDER / "stateful")
    module.graph.remove({node_named(module.graph, module.model.saver.restore_op)})
    with pytest.raises(RefusalError, match=r"the model's restore op '\w+' is not in the graph"):
        apply("freeze", module)


def test_a_frozen_graph_is_left_as_it_is():
    first = PassManager(["freeze"]).run(irdump.load(whole_models.FOLDER / "v1_cond"))
    assert first.changed
    assert not PassManager(["freeze"]).run(first.module).changed


def test_with_no_restore_op_a_variable_has_the_value_under_its_name(builder, frozen):
    builder.op("AddV2", read(builder, variable(builder), "read"), ref_variable(builder, "r"), name="y")
    variable(builder, "unused")
    result = frozen(v=2.0, r=3.0)
    assert kinds(result.graph) == {"v": "Const", "read": "Identity", "r": "Const", "y": "AddV2"}
    assert (value_of(result, "v"), value_of(result, "r")) == (2, 3)


def test_the_restore_op_says_which_key(builder, frozen):
    handle = variable(builder)
    builder.op("AssignVariableOp", handle, restored(builder, "average"))
    read(builder, handle, "y")
    assert value_of(frozen(v=2.0, average=3.0), "v") == 3


@pytest.mark.parametrize("big_endian", [False, True])
@pytest.mark.parametrize(("part", "box"), [("", np.s_[:]), ("4 3 2,2:-", np.s_[2:]), ("4 3 1,2:1,2", np.s_[1:3, 1:])])
def test_slices_are_cut_and_joined(builder, frozen, part, box, big_endian):
    handle = matrix(builder, NUMBERS[box].shape)
    builder.op("AssignVariableOp", handle, restored(builder, "w", part))
    read(builder, handle, "y")
    bundle = Bundle(shards=2, big_endian=big_endian).add_sliced("w", NUMBERS, HALVES)
    assert value_of(frozen(bundle), "v") == NUMBERS[box].tolist()


def test_a_cast_on_the_way_stays_in_the_graph(builder, frozen):
    handle = variable(builder)
    cast = builder.op("Cast", restored(builder, "v", dtype="double"), DstT="float", name="cast")
    builder.op("AssignVariableOp", handle, cast, name="assign")
    read(builder, handle, "y")
    result = frozen(v=np.float64(2.5))
    assert edges(result.graph) == {
        "v": ["assign"],
        "assign": ["cast"],
        "cast": ["RestoreV2/0"],
        "RestoreV2/0": [],
        "y": ["v"],
    }
    assert value_of(result, "RestoreV2/0") == 2.5


@pytest.mark.parametrize("second", [2.0, 3.0])
def test_two_keys_for_one_variable_must_hold_the_same(builder, frozen, second):
    handle = variable(builder)
    for key in "a", "b":
        builder.op("AssignVariableOp", handle, restored(builder, key))
    read(builder, handle, "y")
    if second == 2:
        assert value_of(frozen(a=2.0, b=second), "v") == 2
    else:
        with pytest.raises(RefusalError, match="the value of the variable 'v' is not known: both"):
            frozen(a=2.0, b=second)


def test_a_value_goes_into_a_loop_in_place_of_the_handle(builder, frozen):
    arguments = ["handle:resource", "i:int32"]
    test = builder.function("test", arguments, ["go:bool"])
    test.returns(test.op("Less", test.arguments[1], 3))
    step = builder.function("step", arguments, ["same:resource", "next:int32"])
    row = step.op("ResourceGather", *step.arguments, dtype="float", name="row")
    step.returns(step.arguments[0], step.op("AddV2", step.arguments[1], 1), after=[row])
    step.arguments[0].attributes = {"tfg.handle_data": (FLOAT32.tensor,), "tf._output_shapes": (Shape(()),)}
    loop = builder.op(
        "While", [matrix(builder, [4, 3]), 0], cond="test", body="step", output_shapes=[[], []], name="loop"
    )
    loop.attributes = {**loop.attributes, "_read_only_resource_inputs": (0,)}
    read(builder, loop, "y")
    result = frozen(v=NUMBERS)
    attributes = node_named(result.graph, "loop").attributes
    assert (attributes["T"][0], attributes["output_shapes"][0]) == (FLOAT32, Shape((4, 3)))
    assert attributes["_read_only_resource_inputs"] == ()
    body = result.functions_by_name()["step"]
    assert kinds(body)["row"] == "GatherV2"
    assert body.arguments[0].attributes == {"tf._output_shapes": (Shape((4, 3)),)}
    assert RESOURCE not in {value.dtype for each in result.bodies() for op in each.nodes() for value in op.results}


def _writing_branch(builder, condition):
    """`y` is `v`, to which 1 is added if the condition holds."""
    writes, reads = (builder.function(name, ["handle:resource"], ["value:float"]) for name in ("writes", "reads"))
    update = writes.op("AssignAddVariableOp", writes.arguments[0], 1.0, name="update")
    writes.returns(read(writes, writes.arguments[0]), after=[update])
    reads.returns(read(reads, reads.arguments[0]))
    builder.op("If", condition, [variable(builder)], then_branch="writes", else_branch="reads", name="y")


def test_a_write_is_refused_with_the_pin_that_avoids_it(builder, frozen):
    _writing_branch(builder, builder.op("Identity", builder.placeholder("training", "bool", [])))
    with pytest.raises(RefusalError, match="the outputs write the variable 'v', in 'update'") as refusal:
        frozen(v=2.0)
    assert "--pin 'training=false'" in refusal.value.help


@pytest.mark.parametrize("is_training", [False, True])
def test_a_condition_on_another_variable_is_folded_first(builder, frozen, is_training):
    _writing_branch(builder, builder.op("VariableV2", name="training", dtype="bool", shape=[]))
    if is_training:
        with pytest.raises(RefusalError, match="write the variable 'v'") as refusal:
            frozen(v=2.0, training=np.True_)
        assert "--pin" not in refusal.value.help
    else:
        assert kinds(frozen(v=2.0, training=np.False_).graph) == {"v": "Const", "y": "Identity"}


def test_a_write_through_another_node_of_the_variable_is_refused(builder, frozen):
    alias = builder.op("VarHandleOp", name="alias", dtype="float", shape=[], shared_name="v")
    update = builder.op("AssignVariableOp", alias, 1.0)
    builder.op("ReadVariableOp", variable(builder), dtype="float", name="y", after=[update])
    with pytest.raises(RefusalError, match="write the variable 'v'"):
        frozen(v=2.0)


@pytest.mark.parametrize(
    ("name", "is_used"), [("seed_generator_state", False), ("seed_generator_state", True), ("calls", False)]
)
def test_only_a_seed_whose_numbers_are_not_used_may_be_written(builder, frozen, name, is_used):
    handle = variable(builder, name)
    seed = read(builder, handle)
    update = builder.op("AssignVariableOp", handle, builder.op("AddV2", seed, 1.0))
    builder.op("Neg", seed if is_used else builder.placeholder("x", "float"), name="y", after=[update])
    if is_used or name == "calls":
        with pytest.raises(RefusalError, match=f"write the variable '{name}'"):
            frozen(**{name: 2.0})
    else:
        assert edges(frozen(**{name: 2.0}).graph) == {"x": [], "y": ["x"]}


def test_an_op_that_needs_the_handle_is_refused(builder, frozen):
    builder.op("Custom", variable(builder), results=["float"], name="y")
    with pytest.raises(RefusalError, match=r"'y' \(Custom\) needs the variable 'v' itself"):
        frozen(v=2.0)


def test_a_variable_that_the_restore_leaves_out_is_refused(builder, frozen):
    builder.op("AssignVariableOp", variable(builder, "other"), restored(builder, "other"))
    read(builder, variable(builder), "y")
    with pytest.raises(RefusalError, match="read the variable 'v', which nothing restores"):
        frozen(v=2.0, other=3.0)


def test_a_table_that_nothing_fills_is_refused(builder, frozen):
    table = builder.op("HashTableV2", name="table", key_dtype="int32", value_dtype="float")
    builder.op("LookupTableFindV2", table, 1, 0.0, name="y")
    with pytest.raises(RefusalError, match="read the table 'table', which loading the model does not fill"):
        frozen()


@pytest.mark.parametrize(
    ("stored", "code"),
    [({"w": 2.0}, "checkpoint-key"), ({"v": np.int32(2)}, "checkpoint-type"), ({"v": NUMBERS}, "checkpoint-shape")],
)
def test_a_checkpoint_that_does_not_fit_is_an_error(builder, frozen, stored, code):
    read(builder, variable(builder), "y")
    with pytest.raises(irdump.VerificationError) as error:
        frozen(**stored)
    assert [fault.code for fault in error.value.diagnostics] == [code]


def test_a_damaged_weight_is_an_error(builder, frozen):
    read(builder, matrix(builder, [1000]), "y")
    bundle = Bundle().add("v", np.arange(1000, dtype=np.float32))
    bundle.shards[0][100] ^= 1
    with pytest.raises(irdump.InputError, match="fails its checksum"):
        frozen(bundle)


def test_too_many_weights_are_refused_before_they_are_read(builder, tmp_path, monkeypatch):
    read(builder, matrix(builder, [1 << 29]), "y")
    bundle = Bundle().add("v", np.zeros(1, np.float32))
    entry = bundle.entries[b"v"]
    entry.shape.dim[0].size, entry.size = 1 << 29, 1 << 31
    builder.module.origin.checkpoint = bundle.write(tmp_path / "model")
    with open(tmp_path / "model.data-00000-of-00001", "r+b") as shard:
        shard.truncate(1 << 31)  # It takes no room on disk.
    monkeypatch.delattr(Cursor, "take")
    with pytest.raises(RefusalError, match=r"the weights take 2\.00 GiB.* the largest is 'v'"):
        apply("freeze", builder.module, "y")


@pytest.mark.parametrize("zeros", [0, 3000, 9000])
def test_a_large_constant_is_exported_as_protobuf_would_without_a_copy(builder, monkeypatch, zeros):
    from irdump.graphdef import exporter

    data = np.arange(1, 6001, dtype=np.float32).tobytes() + bytes(4 * zeros)
    tensor = Tensor.of_bytes(FLOAT32, (6000 + zeros,), data)
    builder.placeholder("before", "float")
    weight = builder.op("Const", name="w", value=tensor, dtype="float", device="/CPU:0", zebra=1)
    function = builder.function("f", [], ["r:float"])
    function.returns(inner := function.op("Const", value=tensor, dtype="float"))
    inner.attributes = weight.attributes
    builder.op("Neg", weight, name="after")
    pieces = exporter.export_pieces(builder.module)
    assert any(piece is tensor.data for piece in pieces) == (zeros < 6000)
    monkeypatch.setattr(exporter, "is_weight", lambda _: False)
    assert b"".join(pieces) == exporter.export_bytes(builder.module)
