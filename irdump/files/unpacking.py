"""Unpacks a tar or zip archive into a new folder, within limits.

Only folders and regular files are made, under checked names and with no mode or owner from the archive. That is less
than tarfile's `data` filter allows, and it holds for zip files too, and on the Pythons that lack the filter.
"""

from __future__ import annotations

import contextlib
import errno
import gzip
import io
import os
import posixpath
import shutil
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

from irdump import progress
from irdump.errors import InputError, quote
from irdump.files.archives import archive_format
from irdump.files.checkpoints import is_shard
from irdump.files.reading import display_name
from irdump.files.suffixes import is_named_as_graph

MOST_MEMBERS = 100_000
MOST_LEVELS = 64
MOST_EXPANSION = 100
ANY_EXPANSION_BYTES = 1 << 30
"""Up to this size, an archive may expand by any factor. Weights hardly compress, but zeros do a thousandfold."""

_BLOCK_BYTES = 1 << 20
_LONGEST_LINK = 4096
_MOST_LINK_STEPS = 40
_ZIP_ENCRYPTED, _ZIP_UTF8 = 0x1, 0x800
_DAMAGE = tarfile.TarError, zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, ValueError, RuntimeError, IndexError
"""The last three are what tarfile and zipfile let through, as for a bad number or a sparse map that is cut short."""
_NAME_CLASH = FileExistsError, IsADirectoryError, NotADirectoryError


class _RefusedError(Exception):
    """The archive is whole, but is not unpacked."""


class _Member(NamedTuple):
    """A file if it has `contents`, a link if it has a `target`, and else a folder, a device or the like."""

    name: str
    size: int = 0
    contents: Callable[[], Any] | None = None
    target: str = ""
    """From the top of the archive."""
    is_folder: bool = False
    is_hard_link: bool = False


def unpack(archive: str, folder: str, *, weights: bool) -> None:
    """Raises InputError for an archive that is damaged or past a limit, and OSError."""
    file, form = display_name(archive), archive_format(archive)
    size = os.path.getsize(archive)
    most_bytes = max(ANY_EXPANSION_BYTES, MOST_EXPANSION * size)
    try:
        with progress.task("unpacking the archive", size), progress.open_counted(archive) as packed:
            stream = gzip.GzipFile(fileobj=packed) if form == "tar.gz" else packed
            members = _zip_members(stream) if form == "zip" else _tar_members(stream, most_bytes)
            _write_members(members, folder, most_bytes, weights)
    except _RefusedError as error:
        raise InputError(str(error), file=file, help="if you trust it, unpack it yourself") from None
    except EOFError:
        raise InputError("the archive is truncated", file=file, help="copy or download it again") from None
    except _DAMAGE as error:
        cause = f"the archive is truncated or damaged: {str(error)[:200]}"
        raise InputError(cause, file=file, help="copy or download it again") from None


def _write_members(members: Iterator[_Member], folder: str, most_bytes: int, weights: bool) -> None:
    links: dict[str, str] = {}  # To "" if it leads out of the archive.
    total = 0
    for count, member in enumerate(members, 1):
        total += member.size
        _check_limits(count, total, most_bytes)
        path = _path_in(folder, member.name)
        if not path:
            raise _RefusedError(f"the member {quote(member.name)} would be unpacked outside the archive's folder")
        if _is_macos_metadata(member.name) or (not weights and is_shard(path)):
            continue
        links.pop(path, None)
        is_followed = member.target and not posixpath.isabs(member.target)
        target = _path_in(folder, posixpath.normpath(member.target)) if is_followed else ""
        with _blaming_the_name(member.name):
            os.makedirs(path if member.is_folder else os.path.dirname(path), exist_ok=True)
            if os.path.isfile(path) and target != path:  # As with tar, the last member of a name counts.
                os.unlink(path)
            if member.contents:
                with member.contents() as source, open(path, "wb") as copy:
                    shutil.copyfileobj(source, copy, _BLOCK_BYTES)
            elif member.is_hard_link and os.path.isfile(target):  # It keeps these bytes if its target is replaced.
                _link(target, path)
            elif member.target:
                links[path] = target
    for path in links:
        with _blaming_the_name(name := os.path.relpath(path, folder)):
            if os.path.isfile(target := _last_target(path, links)):
                _link(target, path)
        if is_named_as_graph(name) and not os.path.exists(path) and not os.path.isdir(target):
            # Its model would be passed over, and the archive's other models taken for all of it.
            raise _RefusedError(f"the member {quote(name)} is a link to a graph that the archive does not hold")


@contextlib.contextmanager
def _blaming_the_name(name: str) -> Iterator[None]:
    """These errors of the file system are the archive's fault."""
    try:
        yield
    except _NAME_CLASH:
        raise _RefusedError(f"the member {quote(name)} uses one name for a file and a folder") from None
    except OSError as error:
        if error.errno != errno.ENAMETOOLONG:
            raise
        raise _RefusedError(f"the member {quote(name)} has too long a name for this file system") from None


def _link(target: str, path: str) -> None:
    with contextlib.suppress(FileExistsError):
        os.link(target, path)


def _last_target(path: str, links: Mapping[str, str]) -> str:
    for _ in range(_MOST_LINK_STEPS):
        path = links.get(path, path)
    return path


def _check_limits(count: int, byte_count: int, most_bytes: int) -> None:
    if count > MOST_MEMBERS:
        raise _RefusedError(f"the archive has more than {MOST_MEMBERS:,} members, which is our limit")
    if byte_count > most_bytes:
        raise _RefusedError(f"the archive expands more than {MOST_EXPANSION} times and past 1 GiB, which is our limit")


def _path_in(folder: str, name: str) -> str:
    """It is "" if the name leads out of the folder. A leading slash is dropped, as tar drops it."""
    parts = [part for part in name.split("/") if part not in ("", os.curdir)]
    if len(parts) > MOST_LEVELS:
        raise _RefusedError(f"the member {quote(name)} is more than {MOST_LEVELS} folders deep, which is our limit")
    # On Windows, a part may also hold a drive or a backslash.
    leads_out = any(part == os.pardir or part != os.path.basename(part) for part in parts)
    return "" if leads_out else os.path.join(folder, *parts)


def _is_macos_metadata(name: str) -> bool:
    return any(part == "__MACOSX" or part.startswith("._") for part in name.split("/"))


def _link_target(name: str, target: str) -> str:
    return posixpath.join(posixpath.dirname(name.lstrip("/")), target)


def _zip_member_name(info: zipfile.ZipInfo) -> str:
    """zipfile reads a name as code page 437 unless it is marked as UTF-8, which macOS and others leave out."""
    name = info.filename.replace("\\", "/")  # As PowerShell writes them.
    with contextlib.suppress(UnicodeError):
        return name if info.flag_bits & _ZIP_UTF8 else name.encode("cp437").decode()
    return name


def _zip_members(stream: io.BufferedIOBase) -> Iterator[_Member]:
    with zipfile.ZipFile(stream) as archive:
        for info in archive.infolist():
            name = _zip_member_name(info)
            if info.flag_bits & _ZIP_ENCRYPTED:
                raise _RefusedError(f"the member {quote(name)} is encrypted")
            # zipfile does not bound the memory that the other methods take.
            if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise _RefusedError(f"the member {quote(name)} is compressed, and not with deflate")
            if info.header_offset < 0:
                raise zipfile.BadZipFile("a member starts before the file does")
            if name.endswith("/"):
                yield _Member(name, is_folder=True)
            elif stat.S_ISLNK(info.external_attr >> 16):
                with archive.open(info) as link:
                    yield _Member(name, target=_link_target(name, os.fsdecode(link.read(_LONGEST_LINK))))
            else:
                yield _Member(name, info.file_size, partial(archive.open, info))


class _TarStream:
    """Bounds what tarfile reads, since it takes a member's headers into memory whatever size they claim."""

    def __init__(self, stream: io.BufferedIOBase, most_bytes: int) -> None:
        self._stream = stream
        self._most_bytes = most_bytes
        self.tell = stream.tell
        self.last_read = b""
        self.header_bytes: int | None = 0
        """How much has been read of a member's headers, or None while its contents are read."""

    def seekable(self) -> bool:
        return True

    def seek(self, position: int) -> int:
        _check_limits(0, position, self._most_bytes)
        return self._stream.seek(position)

    def read(self, size: int) -> bytes:
        if self.header_bytes is not None:  # Later Pythons read a long header in pieces, so they are added up.
            self.header_bytes += size
            if size < 0 or self.header_bytes > _BLOCK_BYTES:
                raise tarfile.ReadError("a header claims more than 1 MiB")
        _check_limits(0, self.tell(), self._most_bytes)
        self.last_read = self._stream.read(size)
        return self.last_read


def _tar_members(stream: io.BufferedIOBase, most_bytes: int) -> Iterator[_Member]:
    bounded: Any = _TarStream(stream, most_bytes)
    with tarfile.TarFile(fileobj=bounded) as archive:
        for info in archive:
            bounded.header_bytes = None
            yield _tar_member(archive, info)
            bounded.header_bytes = 0
    if any(bounded.last_read):  # tarfile takes a header that it cannot read for the end.
        raise tarfile.ReadError("a header cannot be read")
    bounded.header_bytes = None
    while bounded.read(_BLOCK_BYTES):  # gzip's checksum comes last.
        pass


def _tar_member(archive: tarfile.TarFile, info: tarfile.TarInfo) -> _Member:
    if info.size < 0:
        raise tarfile.ReadError("a member has a negative size")
    if info.issym():
        return _Member(info.name, target=_link_target(info.name, info.linkname))
    if info.islnk():
        return _Member(info.name, target=info.linkname, is_hard_link=True)
    if info.isdir() or info.isdev():
        return _Member(info.name, is_folder=info.isdir())
    # tar and tarfile both unpack a member of an unknown type as a file.
    return _Member(info.name, info.size, partial(archive.extractfile, info))
