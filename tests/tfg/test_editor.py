"""Small edits of a module."""

import irdump
from irdump.tfg.editor import Editor
from tests.passes.graphs import unary_function


def test_a_node_beside_a_call_gets_no_name_that_inlining_could_make():
    builder = irdump.Builder()
    unary_function(builder, "f")
    x = builder.placeholder("x", "float")
    nodes = [builder.op("Neg", x, name="a"), builder.op("f", x, name="b")]
    nodes.append(builder.op("PartitionedCall", [x], f="f", Tout=["float"], name="c"))
    editor = Editor(builder.module)
    assert [editor.add(op, "NoOp", (), {}).name for op in nodes] == ["a/NoOp", "b_NoOp", "c_NoOp"]
