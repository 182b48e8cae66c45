"""Reads and alters the entries of XLA's persistent cache, with no TensorFlow."""

from __future__ import annotations

import functools
import os
import re
from collections.abc import Iterator
from typing import Any

import attrs
from google.protobuf import descriptor_pb2, message_factory, text_format

from irdump.errors import FileAccessError, InputError, ParseError, counted, excerpt, printable, quote
from irdump.files.reading import as_text, read_bytes
from irdump.files.writing import write_file
from irdump.protos import wire
from irdump.protos.messages import DecodeError, Message, class_of, read_data
from irdump.protos.text_proto import format_text_proto
from irdump.xla_cache.fingerprint import hash64, with_sorted_maps

DEFAULT_PREFIX = "xla_compile_cache"
ALTERED = "_altered"

_FILE_NAME = re.compile(r"(?:(.+)__)?([0-9]+)__([0-9]+)__(.+?)(__pjrt)?\.pb")
_MODULE_FIELD = 2


class CacheError(InputError):
    """A folder has no such cache entries, or a file among them is not one."""

    code = "cache"


@attrs.frozen
class CacheKey:
    """An `XlaSerializedCacheKey`."""

    prefix: str
    signature_fingerprint: int
    cluster_fingerprint: int
    device_type: str
    compiled_using_pjrt: bool


@attrs.frozen
class CacheEntry:
    """What one file of the cache holds."""

    file: str
    key: CacheKey
    module: str
    parameters: tuple[str, ...]
    """Their types as HLO spells them, such as `f32[2,4]`."""
    instructions: int
    executable_bytes: int
    matches_fingerprint: bool
    matches_file_name: bool

    def faults(self) -> list[str]:
        """Why TensorFlow would refuse it."""
        checks = {
            "the module does not match its fingerprint": self.matches_fingerprint,
            "the key does not match the file name": self.matches_file_name,
            "it has no executable": self.executable_bytes,
        }
        return [fault for fault, passed in checks.items() if not passed]

    def as_json(self) -> dict[str, Any]:
        # As strings, because many readers of JSON round an integer of 64 bits.
        fingerprints = {name: str(value) for name, value in attrs.asdict(self.key).items() if "fingerprint" in name}
        return {**attrs.asdict(self), "key": attrs.asdict(self.key) | fingerprints}

    def lines(self) -> Iterator[str]:
        key = self.key
        device = f"{key.device_type} with PjRt" if key.compiled_using_pjrt else key.device_type
        for line in (
            os.path.basename(self.file),
            f"  key:     {quote(key.prefix)}, signature {key.signature_fingerprint},"
            f" cluster {key.cluster_fingerprint}, {device}",
            f"  module:  {self.module}",
            f"  takes:   {', '.join(self.parameters) or 'nothing'}",
            f"  size:    {counted(self.instructions, 'instruction')}, {self.executable_bytes:,} bytes compiled",
            f"  status:  stale: {'; '.join(self.faults())}" if self.faults() else "  status:  matches its fingerprint",
        ):
            yield f"{printable(line)}\n"


@functools.cache
def entry_class() -> Any:
    """`XlaSerializedCacheEntry`, in a pool of its own. Text and maps need the whole HLO schema to be hashed."""
    files = descriptor_pb2.FileDescriptorSet.FromString(read_data("xla_schema")).file
    return class_of(message_factory.GetMessages(files)["tensorflow.XlaSerializedCacheEntry"].DESCRIPTOR)


def entry_names(folder: str) -> list[str]:
    """The files in a folder that are named like entries, of any prefix."""
    return [name for name in _proto_names(folder) if "__" in name or name.startswith(DEFAULT_PREFIX)]


def _proto_names(folder: str) -> list[str]:
    try:
        with os.scandir(folder) as found:
            return sorted(file.name for file in found if file.name.endswith((".pb", ".pbtxt")) and file.is_file())
    except OSError as error:
        raise FileAccessError.of("open", folder, error) from None


def entry_paths(folder: str, prefix: str | None = None) -> list[str]:
    """The entries whose names start with `prefix`, or all. Raises CacheError if there are none."""
    every = entry_names(folder)
    names = [name for name in _proto_names(folder) if name.startswith(prefix)] if prefix else every
    if names:
        return [os.path.join(folder, name) for name in names]
    if others := sorted({name.partition("__")[0] for name in every}):
        advice = f"pass one of its prefixes with --prefix: {', '.join(map(quote, others[:10]))}"
    else:
        advice = "TensorFlow writes them to the folder that --tf_xla_persistent_cache_directory names in TF_XLA_FLAGS"
    which = f" whose name starts with {quote(prefix)}" if prefix else ""
    raise CacheError(f"the folder has no XLA cache entry{which}", file=folder, help=advice)


def _parse_text(text: str, file: str) -> Message:
    try:
        return text_format.Parse(text, entry_class()())
    except text_format.ParseError as error:
        line, column = error.GetLine() or 0, error.GetColumn() or 0
        source = "".join(text.split("\n")[line - 1 : line])
        cause = re.sub(r"^\d+:\d+ : ", "", str(error)).removeprefix(f"'{source}': ")[:300]
        details = excerpt(source, column) if source and column else []
        raise ParseError(cause, file=file, line=line, column=column, details=details) from None
    except (RecursionError, ValueError) as error:
        raise ParseError(f"the text cannot be read: {str(error)[:200]}", file=file) from None


def _read(file: str) -> tuple[Message, bytes, bool]:
    """The entry, its module's bytes as they were written, and whether the file is text."""
    data = read_bytes(file)
    text = as_text(data, file)
    if text is not None:
        data = _parse_text(text, file).SerializeToString()
    try:
        entry = entry_class().FromString(data)
        module = b"".join(data[part.start : part.end] for part in wire.fields(data) if part.number == _MODULE_FIELD)
    except (DecodeError, wire.WireError):
        raise CacheError("this is not an XLA cache entry, or one that is cut short or damaged", file=file) from None
    if not entry.HasField("hlo_module"):
        raise CacheError("this is not an XLA cache entry: it has no HLO module", file=file)
    return entry, module, text is not None


def _type_text(shape: Message) -> str:
    element = shape.DESCRIPTOR.fields_by_name["element_type"].enum_type.values_by_number.get(shape.element_type)
    name = element.name.lower() if element else "unknown"
    if name == "tuple":
        return f"({', '.join(map(_type_text, shape.tuple_shapes))})"
    return f"{name}[{','.join(map(str, shape.dimensions))}]"


def _key_in_name(file: str) -> CacheKey | None:
    parts = _FILE_NAME.fullmatch(os.path.basename(file))
    return CacheKey(parts[1] or "", int(parts[2]), int(parts[3]), parts[4], bool(parts[5])) if parts else None


def _has_fingerprint(data: bytes, descriptor: Any, fingerprint: int) -> bool:
    try:
        return hash64(data) == fingerprint or hash64(with_sorted_maps(data, descriptor)) == fingerprint
    except (DecodeError, wire.WireError):  # Such as a group, which protobuf skips and TensorFlow never writes.
        return False


def read_entry(file: str) -> CacheEntry:
    """Read a text or binary entry. Raises InputError and FileAccessError."""
    entry, module_bytes, _ = _read(file)
    module = entry.hlo_module
    key = CacheKey(*(getattr(entry.key, field.name) for field in attrs.fields(CacheKey)))
    return CacheEntry(
        file,
        key,
        module.name,
        tuple(map(_type_text, module.host_program_shape.parameters)),
        sum(len(computation.instructions) for computation in module.computations),
        len(entry.executable),
        _has_fingerprint(module_bytes, module.DESCRIPTOR, key.cluster_fingerprint),
        _key_in_name(file) in (None, key),
    )


def alter_entries(folder: str, prefix: str = DEFAULT_PREFIX) -> dict[str, str]:
    """Append `_altered` to the name of each entry's module, and return the new name for each file.

    Text stays text. Nothing is written unless every entry can be read.
    """
    files = entry_paths(folder, prefix)
    for file in files:
        _read(file)  # And not kept, since executables can be large.
    names = {}
    for file in files:
        entry, _, is_text = _read(file)
        names[file] = entry.hlo_module.name = entry.hlo_module.name + ALTERED
        write_file(
            file, [format_text_proto(entry).encode() if is_text else entry.SerializeToString(deterministic=True)]
        )
    return names
