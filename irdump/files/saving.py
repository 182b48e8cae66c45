"""Saves a module as a GraphDef or as TFG text."""

from __future__ import annotations

import os

from irdump.files.loading import Path
from irdump.files.recognition import TFG
from irdump.files.writing import encoded, write_file
from irdump.graphdef.exporter import export_bytes
from irdump.ir import Module
from irdump.protos.messages import Message, message_class
from irdump.protos.text_proto import format_text_proto
from irdump.text.flags import PrintFlags
from irdump.text.printing.printer import Printer
from irdump.verifier.well_formed import require_well_formed

TEXT_PROTO_SUFFIXES = (".pbtxt", ".txtpb", ".textproto", ".txt")


def export_graph(module: Module, *, strip_default_attrs: bool = False) -> Message:
    """The module as a GraphDef of irdump's own descriptor pool: hand TensorFlow its `SerializeToString()`.

    Raises VerificationError if the module is not well-formed, and ExportError for what a GraphDef cannot hold.
    """
    require_well_formed(module)
    return message_class("GraphDef").FromString(export_bytes(module, strip_default_attrs=strip_default_attrs))


def save(module: Module, path: Path, *, flags: PrintFlags | None = None, strip_default_attrs: bool = False) -> None:
    """Write a well-formed module: as TFG text to `.mlir`, a text proto to `.pbtxt`, and else a binary GraphDef."""
    require_well_formed(module)
    write_module(module, path, flags=flags, strip_default_attrs=strip_default_attrs)


def kind_saved_to(path: str) -> str:
    return TFG if path.lower().endswith(".mlir") else "GraphDef"


def write_module(
    module: Module, path: Path, *, flags: PrintFlags | None = None, strip_default_attrs: bool = False
) -> None:
    """`save`, for a module that is known to be well-formed."""
    name = os.fspath(path).lower()
    if kind_saved_to(name) == TFG:
        write_file(path, encoded(Printer(module, flags).chunks()))
    else:
        data = export_bytes(module, strip_default_attrs=strip_default_attrs)
        write_file(path, [as_text_proto("GraphDef", data) if name.endswith(TEXT_PROTO_SUFFIXES) else data])


def as_text_proto(name: str, data: bytes) -> bytes:
    return format_text_proto(message_class(name).FromString(data)).encode()
