"""A first look at each file of a dump folder: enough to order and group them, without keeping the graphs."""

from __future__ import annotations

import array
import hashlib
import os
from collections.abc import Callable
from typing import NamedTuple

import attrs

from irdump.compare.history.dump_names import DumpName, parse_dump_name
from irdump.compare.history.timeline import Skipped
from irdump.dump.folder import INDEX_FILE
from irdump.errors import FileAccessError, InputError, NotAGraphError
from irdump.files import checkpoints
from irdump.files.archives import archive_format
from irdump.files.saved_model import model_file
from irdump.files.suffixes import has_graph_suffix
from irdump.ir import Module, Operation

_KEPT_BYTES = 16 << 20
"""Modules stay loaded until their files add up to this size, so that a folder of small graphs is read only once."""
_EMPTY = "the file is empty, as TensorFlow leaves it when TF_DUMP_GRAPH_FMT is MLIR"


class Overlap(NamedTuple):
    """The nodes that two dumps share: as a part of those in either, and as a part of the smaller graph."""

    of_either: float
    of_smaller: float


@attrs.frozen(eq=False)
class Contents:
    """One object for all the files that have the same bytes."""

    nodes: array.array[int]
    """Hashes of the node names, sorted."""
    ops: int
    """A hash of which node has which op."""
    function: str | None
    """The name of the function, if the dump has no graph."""

    def has_same_nodes(self, other: Contents) -> bool:
        return self.ops == other.ops and self is not _UNKNOWN

    def overlap(self, other: Contents) -> Overlap:
        if (self.function is None) != (other.function is None):
            return Overlap(0, 0)
        if self.nodes == other.nodes:
            return Overlap(1, 1)
        smaller, larger = sorted((self.nodes, other.nodes), key=len)
        shared = len(set(smaller).intersection(larger))
        return Overlap(shared / (len(smaller) + len(larger) - shared), shared / len(smaller) if smaller else 0)


_UNKNOWN = Contents(array.array("q"), -1, None)


@attrs.frozen(eq=False)
class Dump:
    """A file that holds a graph, or is named as one and cannot be read."""

    path: str
    name: DumpName
    modified: int
    contents: Contents

    @property
    def file(self) -> str:
        return os.path.basename(self.path)

    @property
    def is_readable(self) -> bool:
        return self.contents is not _UNKNOWN


def main_nodes(module: Module) -> list[Operation]:
    """Those of the graph, or of the functions if there is no graph."""
    bodies = [module.graph] if module.graph else module.functions
    return [op for body in bodies for op in body.operations]


def _contents_of(module: Module) -> Contents:
    nodes = main_nodes(module)
    names = array.array("q", sorted({hash(op.name or op.op_type) for op in nodes}))
    function = None if module.graph else next((function.name for function in module.functions), "")
    return Contents(names, sum(hash((op.name, op.op_type)) for op in nodes), function)


def _leads_to_another_file(path: str) -> bool:
    """A checkpoint or an archive loads, but is no dump."""
    is_checkpoint = os.path.basename(path) == checkpoints.STATE_FILE or checkpoints.prefix_of(path)
    return bool(is_checkpoint or (not has_graph_suffix(path) and archive_format(path)))


class Survey:
    """The dumps of a folder, in alphabetical order. Those that cannot be read are in `skipped` too."""

    def __init__(self, folder: str, load: Callable[[str], Module]) -> None:
        self.dumps: list[Dump] = []
        self.skipped: list[Skipped] = []
        self._load = load
        self._by_digest: dict[bytes, Contents] = {}
        self._kept: dict[Contents, Module] = {}
        self._room = _KEPT_BYTES
        try:
            names = sorted(name for name in os.listdir(folder) if not name.startswith(".") and name != INDEX_FILE)
        except OSError as error:
            raise FileAccessError.of("open the folder", folder, error) from None
        for name in names:
            path = os.path.join(folder, name)
            if _leads_to_another_file(path):
                continue
            if file := model_file(path) if os.path.isdir(path) else path:
                self._add(path, file)

    def _add(self, path: str, file: str) -> None:
        name, modified = parse_dump_name(os.path.basename(path)), 0
        try:
            modified = os.lstat(file).st_mtime_ns  # A link that leads nowhere still has a time of its own.
            status = os.stat(file)
            if not status.st_size:
                raise NotAGraphError(_EMPTY)
            with open(file, "rb") as stream:
                digest = hashlib.file_digest(stream, "sha256").digest()
            if digest not in self._by_digest:
                module = self._load(path)
                contents = self._by_digest[digest] = _contents_of(module)
                # A compressed file may be far smaller than its graph, so the nodes count too.
                if (size := max(status.st_size, 100 * len(contents.nodes))) <= self._room:
                    self._kept[contents] = module
                    self._room -= size
        except (InputError, FileAccessError, OSError) as error:
            # Logs and reports lie among the dumps. Only a file that is named as a graph counts as unreadable.
            if has_graph_suffix(file):
                self.skip(path, error)
                self.dumps.append(Dump(path, name, modified, _UNKNOWN))
        else:
            self.dumps.append(Dump(path, name, status.st_mtime_ns, self._by_digest[digest]))

    def skip(self, path: str, error: Exception) -> None:
        reason = str(getattr(error, "strerror", None) or error)
        if isinstance(error, InputError):
            reason = f"line {error.line}: {error.cause}" if error.line else error.cause
        self.skipped.append(Skipped(path, reason))

    def module(self, dump: Dump) -> Module:
        """Not to be changed, as it may be handed out again."""
        return self._kept.get(dump.contents) or self._load(dump.path)
