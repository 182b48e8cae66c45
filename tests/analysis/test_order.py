from irdump.analysis.order import topological_order
from irdump.ir import Operation, Region, Value


def test_a_long_chain_in_reverse_is_put_in_order():
    chain = [Operation("NoOp")]
    for _ in range(5000):
        chain.append(Operation("NoOp", controls=[chain[-1]]))
    assert topological_order(Region(chain[::-1])) == chain


def test_a_loop_is_cut_at_its_next_iteration():
    enter, step = Operation("Enter"), Operation("NextIteration")
    merge = Operation("Merge", inputs=[Value(enter), Value(step)])
    step.inputs = [Value(merge)]
    assert topological_order(Region([merge, step, enter])) == [enter, merge, step]


def test_a_stray_cycle_loses_no_node():
    first, second = Operation("NoOp"), Operation("NoOp")
    first.controls, second.controls = [second], [first]
    assert topological_order(Region([first, second])) == [second, first]
