import pytest

import irdump
from irdump import Builder
from irdump.errors import UsageError
from irdump.ir import Shape
from irdump.ir.model import Model, ModelSignature, SignatureTensor
from irdump.ir.types import FLOAT32
from irdump.passes import PassManager, RefusalError, set_input_shapes
from irdump.passes.rewrites.pin import pin_inputs
from irdump.passes.whole_models import kept_whole
from tests.support import DATA, node_named

OPEN = (Shape((-1, 3)),)


def shaped(module, **shapes):
    return PassManager([set_input_shapes(shapes)]).run(module)


def chain():
    b = Builder()
    x = b.op("Placeholder", name="x", dtype="float", shape=[None, 3], _output_shapes=OPEN)
    b.op("Neg", b.op("Neg", x, name="inner", _output_shapes=OPEN), name="y", _output_shapes=OPEN)
    return b


def test_the_placeholder_and_the_recorded_shapes_after_it_get_the_size():
    result = shaped(chain().module, x=(4, None))
    assert node_named(result.module.graph, "x").attributes["shape"] == Shape((4, 3))
    assert [op.attributes["_output_shapes"] for op in result.module.graph] == [(Shape((4, 3)),)] * 3
    assert (result.changed, shaped(result.module, x=(4, 3)).changed) == (True, False)


def test_a_tensor_that_a_signature_feeds_keeps_its_open_size(caplog):
    module = chain().module
    ends = [{name: SignatureTensor(f"{name}:0", FLOAT32.tensor)} for name in ("inner", "y")]
    module.model = Model(signatures={"from_inner": ModelSignature(*ends)})
    result = shaped(module, x=(4, 3)).module
    assert node_named(result.graph, "inner").attributes["_output_shapes"] == OPEN
    assert result.signatures == module.signatures
    assert "'inner' is fed too" in caplog.text


@pytest.mark.parametrize("edit", [set_input_shapes({"features": (1, 3)}), pin_inputs({"features": [[1, 2, 3]]})])
def test_an_edit_of_one_signature_s_input_may_not_change_another_that_computes_it(edit):
    module = chain().module
    x, inner, y = (SignatureTensor(f"{name}:0", FLOAT32.tensor) for name in ("x", "inner", "y"))
    head = {"head": ModelSignature({"features": inner}, {"y": y})}
    module.model = Model(signatures=head)
    assert PassManager([edit]).run(kept_whole(module)).changed
    module.model = Model(signatures={**head, "all": ModelSignature({"x": x}, {"y": y})})
    with pytest.raises(RefusalError, match="the signature 'all' computes 'inner' from its own inputs"):
        PassManager([edit]).run(kept_whole(module))


def test_a_fixed_size_cannot_change():
    with pytest.raises(UsageError, match="cannot be 4x5"):
        shaped(chain().module, x=(4, 5))


def test_a_shape_that_the_graph_cannot_take_is_refused():
    b = chain()
    b.op("Reshape", node_named(b.graph, "y"), [2, 3], name="pair")
    assert shaped(b.module, x=(2, 3)).changed
    with pytest.raises(RefusalError, match=r"with these shapes.*'pair'"):
        shaped(b.module, x=(5, 3))


def test_a_node_that_failed_already_is_no_reason_to_refuse():
    b = chain()
    b.op("MatMul", node_named(b.graph, "y"), b.constant([[1.0], [2.0]]))
    assert node_named(shaped(b.module, x=(5, 3)).module.graph, "x").attributes["shape"] == Shape((5, 3))


def test_a_node_is_one_signatures_input_and_a_key_is_that_of_all():
    module = irdump.load(DATA / "keyed_model")

    def rows(**shapes):
        signatures = shaped(module, **shapes).module.signatures
        return [signatures[key].inputs["left"].type.shape[0] for key in ("serving_default", "defaulted")]

    assert (rows(left=(4, 2)), rows(defaulted_left=(4, 2))) == ([4, 4], [None, 4])
