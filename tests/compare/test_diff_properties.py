"""Diff finds nothing where only the writing changed, and exactly the edit after one edit."""

import struct

import attrs
from hypothesis import assume, given
from hypothesis import strategies as st

import irdump
from irdump.compare import Change, Detail, Elements, diff
from tests.compare.graphs import FLOAT, attr, call, const, function, library, node, placeholder
from tests.support import module_from

ARITY = {"Placeholder": 0, "Const": 0, "Neg": 1, "Relu": 1, "PartitionedCall": 1, "AddV2": 2, "MatMul": 2}


@attrs.frozen
class Node:
    name: str
    op: str
    inputs: tuple = ()
    controls: tuple = ()
    device: str = ""
    values: tuple = ()
    transposes: bool = False


@st.composite
def graphs(draw):
    """With few ops and values, so that many nodes are alike."""
    nodes = []
    for number in range(draw(st.integers(3, 12))):
        op = draw(st.sampled_from(list(ARITY) if nodes else ["Const"]))
        earlier = st.sampled_from([other.name for other in nodes] or [""])
        inputs = tuple(draw(earlier) for _ in range(ARITY[op]))
        controls = tuple(draw(st.lists(earlier, max_size=2, unique=True))) if nodes and draw(st.booleans()) else ()
        values = tuple(draw(st.lists(st.sampled_from([0.0, 1.5]), min_size=3, max_size=3))) if op == "Const" else ()
        nodes.append(Node(f"n{number}", op, inputs, controls, values=values))
    return nodes


def written(nodes, *, other_way=False):
    """The other way has constants as bytes, defaults and ports spelled out, and another number on the function."""
    callee = "f_70" if other_way else "f_7"
    text = ""
    for n in nodes:
        controls = n.controls[::-1] if other_way else n.controls
        extra = f'device: "{n.device}" ' + "".join(f'input: "^{source}" ' for source in controls)
        inputs = [f"{source}:0" if other_way else source for source in n.inputs]
        if n.op == "Const":
            content = "".join(f"\\{byte:03o}" for byte in struct.pack("<3f", *n.values))
            listed = n.values[:1] if len(set(n.values)) == 1 else n.values
            elements = f'tensor_content: "{content}"' if other_way else f"float_val: {list(listed)}"
            text += const(n.name, elements, 3, extra=extra)
        elif n.op == "Placeholder":
            text += placeholder(n.name, extra + attr("shape", "shape { unknown_rank: true }") * other_way)
        elif n.op == "PartitionedCall":
            text += call(n.name, callee, inputs[0]).rstrip()[:-1] + extra + "}"
        else:
            if n.op == "MatMul" and (n.transposes or other_way):
                extra += attr("transpose_a", f"b: {str(n.transposes).lower()}")
            text += node(n.name, n.op, *inputs, extra=FLOAT + extra)
    return module_from(text + library(function(callee)))


def renamed(nodes, names):
    def new(listed):
        return tuple(names.get(name, name) for name in listed)

    return [attrs.evolve(n, name=new([n.name])[0], inputs=new(n.inputs), controls=new(n.controls)) for n in nodes]


@given(graphs(), st.data())
def test_order_encoding_and_text_are_no_difference(nodes, data):
    original = written(nodes)
    rewritten = written(data.draw(st.permutations(nodes)), other_way=True)
    flags = irdump.PrintFlags(generic=data.draw(st.booleans()), hex_larger_than=data.draw(st.sampled_from([0, 100])))
    assert diff(original, rewritten).changes == ()
    assert diff(irdump.parse(irdump.to_text(rewritten, flags)), original).changes == ()


def edits(nodes, n, other):
    """Each edit that can be made to `n`, as the new nodes and the one change to find."""

    def edit(*details, **fields):
        after = attrs.evolve(n, **fields)
        return [after if m is n else m for m in nodes], Change("changed", None, n.name, after.op, details)

    yield renamed(nodes, {n.name: "new"}), Change("changed", None, "new", n.op, (Detail("name", n.name, "new"),))
    yield [*nodes, attrs.evolve(n, name="new")], Change("added", None, "new", n.op)
    yield edit(Detail("device", None, "/gpu:0"), device="/gpu:0")
    if not any(n.name in m.inputs + m.controls for m in nodes):
        yield [m for m in nodes if m is not n], Change("removed", None, n.name, n.op)
    if other not in n.controls:
        yield edit(Detail("control", None, other), controls=(*n.controls, other))
    if n.controls:
        yield edit(Detail("control", n.controls[0], None), controls=n.controls[1:])
    if n.inputs and n.inputs[-1] != other:
        yield edit(Detail("input", n.inputs[-1], other, str(len(n.inputs) - 1)), inputs=(*n.inputs[:-1], other))
    if n.op == "Neg":
        yield edit(Detail("op", "Neg", "Relu"), op="Relu")
    if n.op == "MatMul":
        yield edit(Detail("attribute", "false", "true", "transpose_a"), transposes=True)


@given(graphs(), st.data())
def test_one_edit_is_found_and_nothing_else(nodes, data):
    target, other = data.draw(st.sampled_from(nodes)), data.draw(st.sampled_from(nodes)).name
    after, expected = data.draw(st.sampled_from(list(edits(nodes, target, other))))
    assert diff(written(nodes), written(data.draw(st.permutations(after)), other_way=True)).changes == (expected,)


@given(graphs(), st.integers(0, 2), st.sampled_from([-4.0, 0.25]))
def test_one_changed_element_is_counted_and_measured(nodes, position, step):
    values = tuple(value + step * (n == position) for n, value in enumerate(nodes[0].values))
    (change,) = diff(written(nodes), written([attrs.evolve(nodes[0], values=values), *nodes[1:]])).changes
    assert change.node == "n0"
    assert [detail.elements for detail in change.details] == [Elements(1, 3, abs(step))]


@given(graphs(), st.data())
def test_renaming_any_nodes_gives_renames_alone(nodes, data):
    chosen = data.draw(st.permutations([n.name for n in nodes]))[data.draw(st.integers(0, len(nodes))) :]
    assume(chosen)
    after = renamed(nodes, {name: f"m{number}" for number, name in enumerate(chosen)})
    found = diff(written(nodes), written(data.draw(st.permutations(after))))
    assert found.counts() == {"renamed": len(chosen)}
