import io
import os
import tempfile

import pytest

import irdump
from irdump import DumpConfig, Sink, dump_textual_ir
from tests.reference.cases import expected_text
from tests.support import DATA, graph_bytes

CASE = "edge/valid/v1_loop.pbtxt"
GRAPH = graph_bytes((DATA / CASE).read_text())
needs_dev_full = pytest.mark.skipif(not os.path.exists("/dev/full"), reason="this system has no /dev/full")


class Stingy(io.RawIOBase):
    """Takes seven bytes at a time, and answers `then` once it holds `capacity`."""

    def __init__(self, capacity=10**9, then=None):
        self.taken, self.capacity, self.then, self.refusals = b"", capacity, then, 0

    def write(self, data):
        if len(self.taken) >= self.capacity:
            self.refusals += 1
            if isinstance(self.then, Exception):
                raise self.then
            return self.then
        self.taken += data[:7]
        return len(data[:7])


def test_takes_binary_and_text_files():
    for file in io.BytesIO(), io.StringIO(), tempfile.SpooledTemporaryFile(mode="w+"):  # noqa: SIM115
        assert dump_textual_ir(DumpConfig(), GRAPH, None, file) is True
        file.seek(0)
        assert file.read() in (expected_text(CASE), expected_text(CASE).encode())


def test_takes_anything_that_has_a_write_method():
    class Collector(list):
        write = list.append

    sink = Sink(pieces := Collector())
    sink.write("é")
    sink.close()
    assert (pieces, sink.is_whole) == (["é".encode()], True)


def test_completes_short_writes():
    assert dump_textual_ir(DumpConfig(), GRAPH, None, file := Stingy())
    assert file.taken.decode() == expected_text(CASE)


@pytest.mark.parametrize(
    ("then", "cause"), [(OSError("the disk is on fire"), "on fire"), (0, "short write"), (None, "short write")]
)
def test_a_failure_in_mid_stream_warns_once_and_drops_the_rest(then, cause, caplog):
    assert dump_textual_ir(DumpConfig(), GRAPH, None, file := Stingy(100, then)) is False
    assert expected_text(CASE).startswith(file.taken.decode())
    assert (len(caplog.records), file.refusals) == (1, 1)
    assert cause in caplog.text


@needs_dev_full
@pytest.mark.parametrize("buffering", [0, -1], ids=["on write", "on flush"])
def test_a_full_disk(buffering, caplog):
    sink = Sink(file := open("/dev/full", "wb", buffering=buffering))  # noqa: SIM115
    sink.write("one")
    sink.write("two")
    sink.close()
    assert (sink.is_whole, file.closed, len(caplog.records)) == (False, True, 1)
    assert "No space left on device" in caplog.text


def test_a_closed_pipe(caplog):
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "wb", buffering=0) as pipe:
        assert dump_textual_ir(DumpConfig(), GRAPH, None, pipe) is False
    assert "Broken pipe" in caplog.text


def test_a_failure_on_close(caplog):
    class Remote(io.BytesIO):
        def close(self):
            if not self.closed:
                super().close()
                raise OSError("the upload failed")

    sink = Sink(Remote())
    sink.close()
    assert (sink.is_whole, str(sink.error), len(caplog.records)) == (False, "the upload failed", 1)


def test_a_broken_graph_raises_with_its_diagnostics_and_writes_nothing():
    graph = graph_bytes('node { name: "a" op: "NoOp" input: ["^gone", "^lost"] }')
    with pytest.raises(irdump.VerificationError) as caught:
        dump_textual_ir(DumpConfig(), graph, None, file := io.BytesIO())
    assert [fault.code for fault in caught.value.diagnostics] == ["missing-input"] * 2
    assert file.getvalue() == b""


def test_an_unknown_op_is_logged(caplog):
    assert dump_textual_ir(DumpConfig(), graph_bytes('node { name: "a" op: "Mystery" }'), None, io.BytesIO())
    assert "'Mystery' is used by 'a'" in caplog.text


def test_the_config_sets_the_flags():
    config = DumpConfig().elide_large_attributes().emit_location_information(pretty=True).emit_dialect("TFG")
    assert config.flags == irdump.PrintFlags(elide_larger_than=16, debug_info=True, pretty_debug_info=True)
    assert config.dialect is irdump.Dialect.TFG
    with pytest.raises(irdump.UsageError, match="the only one is TFG"):
        config.emit_dialect("tf_executor")
