from irdump.ir import Shape
from irdump.passes import PassManager
from irdump.tfg.builder import Builder
from tests.passes.graphs import unary_function


def test_drops_that_attribute_alone():
    b = Builder()
    unary_function(b, "f", **{"tf._input_shapes": (Shape((2,)),), "tf._noinline": True})
    result = PassManager("remove-input-shapes,remove-input-shapes").run(b.module)
    assert result.module.functions[0].attributes == {"tf._noinline": True}
    assert [stage.changed for stage in result.stages] == [True, False]
