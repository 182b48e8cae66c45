import attrs
import pytest

import irdump
from irdump import Builder
from irdump.analysis.storage import storage_of
from irdump.errors import UsageError
from irdump.passes import Endpoints, PassManager, RefusalError, rename_to
from tests.support import DATA, node_named, run
from tests.whole_models import FOLDER


def renamed(module, endpoints=None, **names):
    return PassManager([rename_to(names)]).run(module, endpoints).module


def chain():
    b = Builder()
    b.op("Neg", b.placeholder("x", "float"), name="y", _class=["loc:@x"])
    return b.module


def test_names_are_swapped_at_once_and_colocation_follows():
    x = node_named(renamed(chain(), x="y", y="x").graph, "x")
    assert (x.op_type, x.inputs[0].op.name, x.attributes["_class"]) == ("Neg", "y", ("loc:@y",))


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        ({"x": "y"}, "two nodes would be called 'y'"),
        ({"x": "z", "y": "z"}, "two nodes would be called 'z'"),
        ({"xx": "z"}, "no node or key 'xx' to rename"),
        ({"x": "a b"}, "has the character ' '"),
        ({"x": "_a"}, "starts with an underscore"),
        ({"x": ""}, "cannot be renamed to ''"),
    ],
)
def test_bad_names(names, cause):
    with pytest.raises(UsageError, match=cause):
        renamed(chain(), **names)


def test_an_endpoint_of_the_same_run_is_refused():
    with pytest.raises(RefusalError, match="'y' is fed or fetched"):
        renamed(chain(), Endpoints(fetches="y"), y="z")


def test_the_other_options_take_the_new_names(tmp_path):
    b = Builder()
    b.op("Shape", b.placeholder("x", "float"), name="y")
    irdump.save(b.module, tmp_path / "g.pb")
    result = run("opt", tmp_path / "g.pb", "--input-shape=x=4,3", "--rename=x=in", "--rename=y=out", "--fetch=out")
    assert ('name("out")' in result.stdout, "dense<[4, 3]>" in result.stdout) == (True, True)


def test_the_model_follows_every_node():
    module = irdump.load(FOLDER / "v1_nested")
    result = renamed(module, **{op.name: f"new/{op.name}" for op in module.graph if op.name not in ("x", "y")})
    assert irdump.verify(result) == []
    assert result.model.saver.restore_op == "new/save/restore_all"
    assert storage_of(node_named(result.graph, "new/shift")) == storage_of(node_named(module.graph, "shift"))


def test_a_temporary_variable_keeps_the_name_by_which_it_is_destroyed():
    b = Builder()
    b.op("DestroyTemporaryVariable", b.op("TemporaryVariable", name="sum", dtype="float", shape=[]), var_name="sum")
    assert [op.attributes["var_name"] for op in renamed(b.module, sum="total").graph] == ["sum", "sum"]


def test_a_variable_whose_name_is_its_only_key_is_refused():
    module = irdump.load(FOLDER / "v1_nested")
    module.model = attrs.evolve(module.model, saver=None)
    with pytest.raises(RefusalError, match="'shift' is its key in the checkpoint"):
        renamed(module, shift="bias")
    module.origin.checkpoint += "-absent"
    assert node_named(renamed(module, shift="bias").graph, "bias")


def test_a_key_is_renamed_in_each_signature_and_a_sparse_one_whole():
    result = renamed(irdump.load(DATA / "keyed_model"), left="first", parts="pieces", odd="even")
    assert [key for key, one in result.signatures.items() if "first" in one.inputs] == ["defaulted", "serving_default"]
    assert list(result.signatures["even"].outputs) == ["pieces/indices", "pieces/values", "pieces/dense_shape", "rest"]


@pytest.mark.parametrize("names", [{"left": "right"}, {"sum": "difference"}, {"odd": "defaulted"}])
def test_keys_stay_distinct(names):
    with pytest.raises(UsageError, match="would be called"):
        renamed(irdump.load(DATA / "keyed_model"), **names)
