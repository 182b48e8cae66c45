import pytest
from hypothesis import given
from hypothesis import strategies as st

import irdump
from irdump.files.large_files import is_large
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
    assert lift_weights(frozen(*entries)) is None


@given(st.integers(0, 70), st.integers(0, 7))
def test_damage_to_the_framing_reads_alike_in_both_lanes(offset, bit):
    data = bytearray(frozen(entry()))
    data[offset] ^= 1 << bit
    lifted = lift_weights(data := bytes(data))
    if lifted and run("dump", "--no-verify", "-", stdin=data).exit_code:
        with pytest.raises(irdump.InputError):
            irdump.import_graph(data)
    elif lifted:
        quick, plain = printed_by_both_lanes(data)
        assert [line for line in quick.splitlines() if "// error" not in line] == plain.splitlines()


@pytest.mark.parametrize("cut", [0, 1, 30_000], ids=["whole", "last byte lost", "last weight cut"])
def test_a_large_file_reads_as_its_bytes_do(tmp_path, cut):
    data = b"".join(frozen(entry()).replace(b"weights", b"w%06d" % number) for number in range(30))
    (tmp_path / "frozen.pb").write_bytes(data := data[: len(data) - cut])
    path = str(tmp_path / "frozen.pb")
    assert is_large(path)
    from_file, from_bytes = run("dump", "--no-verify", path), run("dump", "--no-verify", "-", stdin=data)
    assert (from_file.exit_code, from_file.stdout) == (bool(cut), from_bytes.stdout)
    assert from_file.stderr.replace(path, "<stdin>") == from_bytes.stderr
