import subprocess
import sys

import pytest

from irdump.files.reading import as_text
from irdump.files.recognition import recognise

GRAPH = b"module { tfg.graph #tf_type.version<producer = 1, min_consumer = 0> {} }\n"


@pytest.mark.parametrize("comment", [b"// plain\n", b"// \xc3\xa9\r\n", b"// \xff \xe2\x82\xac\r"])
def test_a_large_text_is_read_as_a_small_one_is(tmp_path, comment):
    data = GRAPH + comment * 200_000 + b"// \xe2\x82"
    (tmp_path / "large.mlir").write_bytes(data)
    assert recognise(str(tmp_path / "large.mlir")).text == as_text(data, "")


def test_a_large_text_is_not_held_twice(tmp_path):
    """In a process of its own, since under a tracer such as coverage's, Python copies a string to extend it."""
    size = (tmp_path / "large.mlir").write_bytes(GRAPH + b"// plain\n" * 1_000_000)
    program = (
        "import sys, tracemalloc; from irdump.files.recognition import recognise; sys.settrace(None)\n"
        "tracemalloc.start(); recognise(sys.argv[1]); print(tracemalloc.get_traced_memory()[1])"
    )
    assert int(subprocess.check_output([sys.executable, "-c", program, tmp_path / "large.mlir"])) < 1.5 * size
