import gzip
import os
import subprocess
import sys

import lark

from irdump.text.parsing import tables
from tests.support import DATA, ROOT
from tests.tools.make_parser_tables import tables_as_json

SAMPLE = DATA / "edge/text/while_region.mlir"


def test_the_shipped_tables_are_those_of_the_grammar():
    is_current = gzip.decompress((ROOT / "grammar" / tables.TABLES_FILE).read_bytes()) == tables_as_json()
    assert is_current, "run `python -m tests.tools.make_parser_tables`"


def test_a_lark_that_cannot_load_the_tables_builds_its_own(monkeypatch):
    wanted = tables.parser_from_tables(None).parse(SAMPLE.read_text(), start="file")
    monkeypatch.setattr(lark.lexer.TerminalDef, "__serialize_fields__", ("name", "a_later_field"))
    assert tables.new_parser(None).parse(SAMPLE.read_text(), start="file") == wanted


def test_parsing_builds_no_tables_and_keeps_no_cache(tmp_path):
    program = "import sys, lark, irdump; del lark.Lark.__init__; irdump.load(sys.argv[1])"
    folders = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "TMPDIR"], str(tmp_path))
    subprocess.run([sys.executable, "-c", program, SAMPLE], env=os.environ | folders, check=True)
    assert not list(tmp_path.iterdir())
