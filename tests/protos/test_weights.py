import pytest
from hypothesis import given
from hypothesis import strategies as st

import irdump
from irdump.protos.messages import raw_class
from irdump.protos.weights import lift_weights
from tests.graphs import raw_graph_bytes
from tests.support import run

CONTENT = bytes(range(256)) * 80


def entry(key="value", extra=b"", **tensor):
    tensor = {"dtype": 4, "tensor_shape": {"dim": [{"size": len(CONTENT)}]}, "tensor_content": CONTENT, **tensor}
    proto = raw_class("NodeDef.AttrEntry")(key=key, value={"tensor": tensor})
    proto.value.tensor.MergeFromString(extra)
    return proto.SerializeToString()


def frozen(*entries):
    nodes = [{"name": "weights", "op": "NoOp", "attr": entries, "device": "/CPU:0"}, {"name": "last", "op": "NoOp"}]
    return raw_graph_bytes(nodes * 2, versions={"producer": 7})


def printed_by_both_lanes(data):
    return run("dump", "--no-verify", "-", stdin=data).stdout, str(irdump.import_graph(data))


def test_the_weights_come_out_and_the_text_is_the_same():
    slim, weights = lift_weights(data := frozen(entry(), entry("other")))
    assert {position: tensor.data for position, tensor in weights.items()} == {0: CONTENT, 2: CONTENT}
    assert len(slim) < len(data) - 2 * len(CONTENT)
    quick, plain = printed_by_both_lanes(data)
    assert quick == plain


@pytest.mark.parametrize(
    "entries",
    [[entry(), entry(dtype=6)], [entry(dtype=1)], [entry(extra=b"\xa0\6\1")], [entry(int_val=[1])], [entry("values")]],
    ids=["key twice", "wrong size", "unknown field", "content not last", "another key"],
)
def test_whatever_is_unusual_stays_in(entries):
    assert lift_weights(data := frozen(*entries)) == (data, {})


@given(st.integers(0, 70), st.integers(0, 7))
def test_damage_to_the_framing_reads_alike_in_both_lanes(offset, bit):
    data = bytearray(frozen(entry()))
    data[offset] ^= 1 << bit
    slim, weights = lift_weights(data := bytes(data))
    if weights and run("dump", "--no-verify", "-", stdin=data).exit_code:
        with pytest.raises(irdump.InputError):
            irdump.import_graph(data)
    elif weights:
        quick, plain = printed_by_both_lanes(data)
        assert [line for line in quick.splitlines() if "// error" not in line] == plain.splitlines()
    else:
        assert slim == data
