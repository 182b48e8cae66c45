"""A fault that import finds lasts just as long as its cause."""

import irdump
from irdump.ir import Value
from irdump.ir.types import FLOAT32
from irdump.passes import Endpoints, PassManager
from tests.support import module_from, node_named
from tests.verifier.cases import T, X, const, node


def codes(module):
    return [fault.code for fault in irdump.verify(module)]


def test_input_order_goes_with_the_control_input():
    module = module_from(X + const("first") + node("y", "Neg", "^first x", T))
    assert codes(module) == codes(module.copy()) == ["input-order"]
    node_named(module.graph, "y").controls = ()
    assert codes(module) == []


def test_input_order_goes_when_a_pass_removes_the_input():
    module = module_from(X + const("first") + node("y", "Neg", "^first x", T))
    assert codes(PassManager(["fold-constants"]).run(module, Endpoints(fetches=["y"])).module) == []
    assert codes(PassManager(["remove-input-shapes"]).run(module).module) == ["input-order"]


def test_a_misspelt_input_goes_when_it_is_rewired():
    module = module_from(X + const("other") + node("y", "Neg", "x:output:0", T))
    assert codes(module) == ["input-spelling"]
    node_named(module.graph, "y").inputs = [Value(node_named(module.graph, "other"))]
    assert codes(module) == []


def test_a_missing_attribute_goes_when_it_is_set():
    module = module_from(X + node("y", "Neg", "x"))
    assert codes(module) == ["missing-attribute"]
    y = node_named(module.graph, "y")
    y.attributes, y.result_types = {"T": FLOAT32}, (FLOAT32.tensor,)
    assert codes(module) == []


def test_an_untyped_argument_goes_when_it_is_typed():
    module = module_from('library { function { signature { name: "f" input_arg { name: "x" } } } }')
    assert codes(module) == codes(module.copy()) == ["function-signature"]
    module.functions[0].arguments[0].result_types = (FLOAT32.tensor,)
    assert codes(module) == []


def test_a_return_of_the_empty_name_is_reported():
    signature = 'signature { name: "f" output_arg { name: "y" type: DT_FLOAT } }'
    module = module_from(f'library {{ function {{ {signature} ret {{ key: "y" value: "" }} }} }}')
    assert codes(module) == ["function-return"]
