import pytest

import irdump
from irdump.ir import OPAQUE
from irdump.ir.model import Model, ModelSignature, Saver, SignatureTensor
from irdump.passes import RefusalError
from irdump.tfg.builder import Builder
from tests.passes.graphs import apply, kinds, variable
from tests.support import EXAMPLES, module_from

CLEAN_UPS = "inline,remove-identities,fold-constants,cse"


def model():
    b = Builder()
    rate = b.constant(0.5, name="rate")
    logits = b.op("Identity", b.op("Neg", rate, name="hidden"), name="logits")
    b.op("Identity", b.op("Softmax", b.op("Identity", logits, name="spare")), name="last")
    b.op("AssignVariableOp", variable(b), b.constant(0.5, name="initial"))
    b.op("StringJoin", [b.constant("model", name=name) for name in ("other", "same", "filename")])
    signature = ModelSignature(
        {"rate": SignatureTensor("rate:0", OPAQUE)}, {"logits": SignatureTensor("logits:0", OPAQUE)}
    )
    b.module.model = Model(signatures={"serving_default": signature}, saver=Saver("filename:0", "", ""))
    return b.module


@pytest.mark.parametrize("fetches", [(), "last"])
def test_just_what_the_model_names_is_kept(fetches):
    before, after = kinds(model().graph), kinds(apply(CLEAN_UPS, model(), fetches).graph)
    lost = {name for name, _ in before.items() - after.items()}
    assert lost == {"spare", "same"}


def test_a_bare_graph_has_no_names_to_keep():
    module = model()
    module.model = None
    assert "logits" not in kinds(apply(CLEAN_UPS, module).graph)


def test_a_saved_model_keeps_all_its_entry_points():
    module = irdump.load(EXAMPLES / "scaler")
    assert kinds(apply(CLEAN_UPS, module).graph).keys() >= kinds(module.graph).keys()


@pytest.mark.parametrize(
    ("endpoints", "message"),
    [
        ({"fetches": "logit"}, "the fetch 'logit' is not in the graph\n  help: did you mean 'logits'"),
        ({"feeds": "absent:0"}, "the feed 'absent:0' is not in the graph"),
        ({"targets": "logits:y:0"}, "the target 'logits:y:0' is not in the graph"),
        ({"fetches": "logits:1"}, r"the fetch 'logits:1' is not a result of 'logits' \(Identity\)"),
        ({"feeds": "AssignVariableOp"}, "is not a result"),
    ],
)
def test_names_an_unknown_endpoint(endpoints, message):
    with pytest.raises(RefusalError, match=message):
        apply("cse", model(), **endpoints)


def test_a_function_that_passes_a_whole_list_is_left_alone():
    module = module_from("""
      node { name: "x" op: "Placeholder" attr { key: "dtype" value { type: DT_FLOAT } } }
      node { name: "y" op: "total" input: "x" }
      library { function {
        signature { name: "total" input_arg { name: "a" type: DT_FLOAT } output_arg { name: "r" type: DT_FLOAT } }
        node_def { name: "pair" op: "IdentityN" input: "a" input: "a"
                   attr { key: "T" value { list { type: DT_FLOAT type: DT_FLOAT } } } }
        node_def { name: "sum" op: "AddN" input: "pair:output"
                   attr { key: "T" value { type: DT_FLOAT } } attr { key: "N" value { i: 2 } } }
        ret { key: "r" value: "sum:sum:0" } } }""")
    assert irdump.export_graph(apply(CLEAN_UPS, module)) == irdump.export_graph(module)
