"""Holds the fast path for text protos to the library's results."""

from irdump.errors import ParseError
from irdump.protos.messages import message_class
from irdump.protos.text_library import read_spans
from irdump.protos.text_proto import parse_with_warnings
from irdump.protos.text_spellings import spelling_warnings


def _outcome(read, name):
    try:
        data, warnings = read()
    except ParseError as error:
        return str(error)
    return message_class(name).FromString(data).SerializeToString(deterministic=True), warnings


def with_fast_path(text, name="GraphDef"):
    """The message and its warnings, or the error."""
    return _outcome(lambda: parse_with_warnings(name, text, ""), name)


def with_library(text, name="GraphDef"):
    descriptor = message_class(name).DESCRIPTOR
    return _outcome(lambda: (read_spans(descriptor, text, [(0, len(text))], ""), spelling_warnings(text)), name)
