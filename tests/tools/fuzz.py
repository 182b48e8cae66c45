"""Coverage-guided fuzzing of irdump's own readers: `tox -e fuzz -- TARGET CORPUS_FOLDER -max_total_time=600`.

TARGET is `text`, for the TFG parser, `proto`, for the fast path for text protos, or `index`, for the checkpoint reader.
An empty corpus folder is seeded from the tests' inputs. Keep each finding as a case in tests/text/test_parser.py,
tests/protos/test_text_fast_path.py or tests/model/checkpoint/test_index.py.
"""

import functools
import itertools
import pathlib
import sys
import tempfile

import atheris

with atheris.instrument_imports(include=["irdump"]):
    from irdump.errors import IrdumpError, ParseError
    from irdump.file_marks import TABLE_END
    from irdump.graphdef.exporter import export_bytes
    from irdump.model.checkpoint import values  # noqa: F401 (imported lazily, which would leave it uninstrumented)
    from irdump.protos.messages import message_class
    from irdump.protos.text_proto import format_text_proto, parse_text_proto
    from irdump.text.flags import PrintFlags
    from irdump.text.parsing.parser import parse_text
    from irdump.text.printing.printer import Printer
    from irdump.verifier.well_formed import check_well_formed
    from tests import edits
    from tests.model.checkpoint import damaged, writer
    from tests.protos import text_readers

DATA = pathlib.Path(__file__).resolve().parents[1] / "data"
GraphDef = message_class("GraphDef")
FLAGS = PrintFlags(debug_info=True)
SEPARATOR = b"\xfe\xfd"


def printed(module, flags=FLAGS):
    return "".join(itertools.islice(Printer(module, flags).chunks(), 5000))


def outcome(text, fast_path):
    try:
        module = parse_text(text, "", fast_path=fast_path)
    except ParseError as error:
        return None, (error.line, error.cause)
    return module, printed(module)


def text(data):
    """The fast path agrees with Lark. A well-formed module prints text that parses, and exports or says why not."""
    source = data.decode(errors="surrogateescape")
    (module, quick), (_, slow) = outcome(source, True), outcome(source, False)
    assert quick == slow
    if module and not any(fault.is_error for fault in check_well_formed(module)):
        assert outcome(quick, True)[1] == quick
        generic = printed(module, PrintFlags(generic=True, debug_info=True))
        assert printed(parse_text(generic, "", fast_path=True), PrintFlags(generic=True, debug_info=True)) == generic
        try:
            GraphDef.FromString(export_bytes(module))
        except IrdumpError:
            return


def proto(data):
    """The fast path and the library give the same message and warnings, or the same error."""
    source = data.decode(errors="surrogateescape")
    assert text_readers.with_fast_path(source) == text_readers.with_library(source)


@functools.cache
def shards():
    """A folder that lasts as long as the process, and the prefix of the shards in it."""
    folder = tempfile.TemporaryDirectory()
    return folder, damaged.sample().write(pathlib.Path(folder.name, "fuzzed"))


def index(data):
    """A whole index, whose checksums are put right, or just its keys and values, which are free to change in length."""
    if data.endswith(TABLE_END):
        damaged.exercise(shards()[1], damaged.with_checksums(data))
    else:
        pieces = data.split(SEPARATOR)
        entries = dict(zip(pieces[::2], pieces[1::2], strict=False))
        damaged.exercise(shards()[1], writer.table(sorted(entries.items())))


def index_seeds():
    entries = damaged.sample().table_entries()
    subsets = [entries, *([entries[0], entry] for entry in entries[1:])]
    return [
        *(path.read_bytes() for path in DATA.rglob("*.index")),
        *(writer.table(subset, compressed=compressed) for subset in subsets for compressed in (False, True)),
        *(SEPARATOR.join(itertools.chain(*subset)) for subset in subsets),
    ]


def seeds(target):
    if target == "index":
        return index_seeds()
    if target == "text":
        modules = [module for module in edits.sound_modules() if len(str(module)) < 1500]
        forms = [FLAGS, PrintFlags(generic=True), PrintFlags(debug_info=True, local_scope=True, value_users=True)]
        written = [path.read_text() for path in DATA.glob("*/**/*.mlir")]
        return written + [printed(module, flags) for module in modules for flags in forms]
    graphs = [GraphDef.FromString(parse_text_proto("GraphDef", path.read_text())) for path in DATA.glob("edge/valid/*")]
    return [format_text_proto(GraphDef(node=[node])) for graph in graphs for node in graph.node] + list(
        map(format_text_proto, graphs)
    )


if __name__ == "__main__":
    target, corpus = sys.argv.pop(1), pathlib.Path(sys.argv[1])
    corpus.mkdir(exist_ok=True)
    if not any(corpus.iterdir()):
        for number, seed in enumerate(seeds(target)):
            (corpus / f"seed-{number}").write_bytes(seed if isinstance(seed, bytes) else seed.encode())
    atheris.Setup([*sys.argv, "-max_len=2500"], {"text": text, "proto": proto, "index": index}[target])
    atheris.Fuzz()
