"""What tests of every package need."""

import pathlib

from click.testing import CliRunner

import irdump
from irdump.cli.main import main
from irdump.protos.text_proto import parse_text_proto

ROOT = pathlib.Path(__file__).resolve().parent.parent
DATA = ROOT / "tests/data"
EXAMPLES = ROOT / "docs/examples"


def run(*arguments, stdin=None):
    """Run the command in this process. An exception that would be a traceback fails the test."""
    return CliRunner().invoke(
        main, [str(part) for part in arguments], input=stdin, catch_exceptions=False, prog_name="irdump"
    )


def graph_bytes(text_proto):
    return parse_text_proto("GraphDef", text_proto)


def module_from(text_proto):
    """The module of a GraphDef in text format."""
    return irdump.import_graph(graph_bytes(text_proto))


def node_named(region, name):
    (found,) = [op for op in region.walk() if op.name == name]
    return found
