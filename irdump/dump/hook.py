"""The process-wide graph dumper, and the functions that dump to a folder. None of those ever raises."""

from __future__ import annotations

import functools
import os
import threading
from collections.abc import Callable
from typing import Any, BinaryIO, TypeAlias

import attrs

from irdump.dump.config import DumpConfig, dump_textual_ir
from irdump.dump.folder import dump_folder, write_dump
from irdump.dump.sink import logger
from irdump.errors import IrdumpError, printable
from irdump.files.saving import export_graph
from irdump.files.writing import encoded
from irdump.graphdef.importer import as_raw_graph_def
from irdump.ir import Module
from irdump.protos.messages import Message, message_class
from irdump.protos.text_proto import format_text_proto
from irdump.report.rendering import fault_comments
from irdump.text.printing.printer import Printer
from irdump.verifier.well_formed import check_well_formed

GraphDumper: TypeAlias = Callable[[Any, Any, BinaryIO], object]
"""Takes a graph, its library or None, and a binary file. It raises to refuse, and returns False if it fell short."""

Folder: TypeAlias = str | os.PathLike[str] | None

_lock = threading.Lock()
_installations: list[InstalledDumper] = []


@attrs.frozen(eq=False)
class InstalledDumper:
    """A dumper that is in force until `restore`, or the end of a `with` block."""

    dumper: GraphDumper | None
    suffix: str

    def restore(self) -> None:
        """Undo the installation. The latest one that is left is then in force."""
        with _lock:
            if self in _installations:
                _installations.remove(self)

    def __enter__(self) -> InstalledDumper:
        return self

    def __exit__(self, *_: object) -> None:
        self.restore()


def set_graph_dumper(dumper: GraphDumper | None, suffix: str = ".pbtxt") -> InstalledDumper:
    """Have `dump_graph_to_file` use `dumper` for files that end in `suffix`. None is the default, a text proto."""
    installed = InstalledDumper(dumper, suffix)
    with _lock:
        _installations.append(installed)
    return installed


def use_mlir_for_graph_dump(config: DumpConfig | None = None) -> InstalledDumper:
    """Have `dump_graph_to_file` write TFG text, under the config as it is now."""
    return set_graph_dumper(functools.partial(dump_textual_ir, attrs.evolve(config or DumpConfig())), ".mlir")


def dump_graph_to_file(name: str, graph: Any, library: Any = None, dirname: Folder = None) -> str | None:
    """Dump a graph with the current dumper. Returns the path, or None if there is no file.

    If the dumper refuses the graph, this warns and writes the text proto: a broken graph is the dump that matters most.
    """
    with _lock:
        installed = _installations[-1] if _installations else InstalledDumper(None, "")

    def dump(folder: str) -> str | None:
        if installed.dumper is None:
            return _dump_graph_plainly(folder, name, graph, library, binary=_wants_binary())
        try:
            return write_dump(folder, name, installed.suffix, functools.partial(installed.dumper, graph, library))
        except OSError:
            raise
        except Exception as error:
            logger.warning("the dumper refused %s, so it is written unchecked: %s", printable(name), error)
            return _dump_graph_plainly(folder, name, graph, library, binary=False)

    return _guarded(name, dirname, dump)


def dump_graph_def_to_file(name: str, graph_def: Message, dirname: Folder = None) -> str | None:
    """Dump a GraphDef as a proto, whichever dumper is installed, as TensorFlow does."""
    return _guarded(name, dirname, lambda folder: _dump_graph_plainly(folder, name, graph_def, None, _wants_binary()))


def dump_function_def_to_file(name: str, function_def: Message, dirname: Folder = None) -> str | None:
    """Dump a FunctionDef as a proto."""
    return dump_proto_to_file(name, function_def, dirname)


def dump_proto_to_file(name: str, message: Message, dirname: Folder = None) -> str | None:
    """Dump any message: as text, or as binary if TF_DUMP_GRAPH_FMT is BIN."""
    return _guarded(name, dirname, lambda folder: _dump_message(folder, name, message, _wants_binary()))


def _guarded(name: str, dirname: Folder, dump: Callable[[str], str | None]) -> str | None:
    try:
        folder = dump_folder(dirname)
        return dump(folder) if folder else None
    except Exception as error:
        logger.warning("%s is not dumped: %s", printable(str(name)), error)
        return None


def _wants_binary() -> bool:
    wanted = os.environ.get("TF_DUMP_GRAPH_FMT") or "TXT"
    if wanted.upper() not in ("TXT", "BIN"):
        logger.warning("TF_DUMP_GRAPH_FMT must be TXT or BIN, not %r; writing text", wanted)
    return wanted.upper() == "BIN"


def _dump_message(folder: str, name: str, message: Message, binary: bool) -> str | None:
    if binary and folder != "-":
        return write_dump(folder, name, ".pb", lambda file: file.write(message.SerializeToString(deterministic=True)))
    return write_dump(folder, name, ".pbtxt", lambda file: file.write(format_text_proto(message).encode()))


def _dump_graph_plainly(folder: str, name: str, graph: Any, library: Any, binary: bool) -> str | None:
    if not isinstance(graph, Module):
        graph_def = message_class("GraphDef").FromString(as_raw_graph_def(graph, library).SerializeToString())
    else:
        try:
            graph_def = export_graph(graph)
        except IrdumpError:  # Only the text can hold a broken module.
            chunks = Printer(graph, comments=fault_comments(check_well_formed(graph))).chunks()
            return write_dump(folder, name, ".mlir", lambda file: file.writelines(encoded(chunks)))
    if not graph_def.ListFields():
        graph_def.versions.SetInParent()  # So that an empty graph is not an empty file.
    return _dump_message(folder, name, graph_def, binary)
