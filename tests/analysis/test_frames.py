from irdump.analysis.frames import Frames
from tests.support import module_from, node_named
from tests.verifier.cases import T, enter, loop, node, out


def test_nested_loops():
    inner = enter("in", "switch:1", "inner") + node("step", "Exit", "in", T)
    graph = module_from(loop(step=inner)).graph
    frames = Frames(graph)
    outer, nested = frames.loops
    assert (outer.name, outer.parent, nested.name, nested.parent) == ("L", None, "inner", outer)
    assert [op.name for op in nested.operations] == ["in", "step"]
    assert {op.name for op in outer.operations} == {"enter", "limit", "merge", "less", "test", "switch", "next", "exit"}
    step = node_named(graph, "step")
    assert (frames.of(step), frames.of_results(step)) == (nested, outer)
    assert frames.of(node_named(graph, "out")) is None
    assert frames.conflicts == []


def test_only_the_first_conflict_on_a_path_counts():
    stray = node("step", "AddV2", "x switch:1", T) + node("later", "AddV2", "step x", T)
    graph = module_from(loop(step=stray)).graph
    frames = Frames(graph)
    (conflict,) = frames.conflicts
    assert (conflict.operation.name, conflict.operand, conflict.found) == ("step", 0, None)
    assert conflict.expected is frames.loops[0]
    assert not frames.is_certain(node_named(graph, "later"))
    assert frames.is_certain(node_named(graph, "exit"))


def test_a_graph_without_loops_has_no_frames():
    assert Frames(module_from(out()).graph).loops == []
