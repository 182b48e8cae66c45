"""Recognises an archive, and keeps the temporary folders into which archives are unpacked.

`m.zip` is unpacked into the folder `TEMPORARY/m.zip`. Cutting `TEMPORARY/` out of any message then gives the names to
show, such as `m.zip/variables`, however the message has quoted or escaped them.
"""

from __future__ import annotations

import atexit
import contextlib
import os
import re
from collections.abc import Iterator
from typing import Literal, TypeAlias

from irdump.errors import FileAccessError, InputError, IrdumpError

Format: TypeAlias = Literal["zip", "tar", "tar.gz"]

GZIP_START = b"\x1f\x8b"
KERAS_START = rb"(?s)PK\x03\x04.{26}(?:metadata|config)\.json"
_TAR_HEADER_BYTES = 512

_temporary_folders: list[str] = []
_prefixes: list[str] = []
"""What `as_shown` cuts off the paths of unpacked files."""
_unpacked: dict[object, str] = {}


def archive_format(path: str) -> Format | None:
    """By the first bytes of a regular file. A Keras model is a zip file too, but no archive of a model."""
    if not os.path.isfile(path):
        return None
    try:
        with open(path, "rb") as stream:
            start = stream.read(8192)
    except OSError:
        return None
    if start.startswith(b"PK\x03\x04"):
        return "zip" if path.lower().endswith(".zip") or not re.match(KERAS_START, start) else None
    if start.startswith(GZIP_START):
        return "tar.gz" if _is_tar(_inflated(start)) else None
    return "tar" if _is_tar(start) else None


def _inflated(start: bytes) -> bytes:
    import zlib

    try:
        return zlib.decompressobj(wbits=31).decompress(start, _TAR_HEADER_BYTES)
    except zlib.error:
        return b""


def _is_tar(start: bytes) -> bool:
    if start[257:262] != b"ustar":
        return False
    import tarfile

    try:  # A graph may have those letters there, but not the header's checksum too.
        return bool(tarfile.TarInfo.frombuf(start[:_TAR_HEADER_BYTES], "utf-8", "surrogateescape"))
    except tarfile.HeaderError:
        return False


def enclosing_archive(path: str) -> str:
    """The archive that a path such as `m.zip/variables` is, or leads into. It is "" if there is none."""
    while not os.path.lexists(path) and path != os.path.dirname(path):
        path = os.path.dirname(path)
    return path if archive_format(path) else ""


def unpacked(path: str, *, weights: bool = True) -> str:
    """Where a path that has an `enclosing_archive` can be read, until the command or the process ends.

    Any other path is returned as it is. Without `weights`, the shards of checkpoints are left out.
    Raises InputError and FileAccessError.
    """
    archive = enclosing_archive(path)
    if not archive:
        return path
    member = os.path.relpath(path, archive)
    if member.split(os.sep)[0] == os.pardir:
        return path
    status = os.stat(archive)
    key = archive, status.st_dev, status.st_ino, status.st_mtime_ns, status.st_size, weights
    if key not in _unpacked:
        _unpacked[key] = _unpack(archive, weights)
    return _unpacked[key] if member == os.curdir else os.path.join(_unpacked[key], member)


def _unpack(archive: str, weights: bool) -> str:
    import tempfile

    from irdump.files.unpacking import unpack

    # Listed before it is made, so that no signal falls between the two.
    temporary = os.path.join(tempfile.gettempdir(), f"irdump-{os.urandom(8).hex()}")
    _temporary_folders.append(temporary)
    atexit.register(_remove, temporary)
    name = os.path.splitdrive(os.path.normpath(archive))[1]
    padding = ["up"] * name.split(os.sep).count(os.pardir)  # So that `../m.zip` stays inside the temporary folder.
    prefix = temporary if name.startswith(os.sep) else os.path.join(temporary, *padding, "")
    _prefixes.append(prefix)
    try:
        os.mkdir(temporary, 0o700)
        os.makedirs(prefix, exist_ok=True)
        os.makedirs(prefix + name, exist_ok=True)
        unpack(archive, prefix + name, weights=weights)
    except OSError as error:
        _remove(temporary)
        raise FileAccessError.of("unpack", f"{as_shown(archive)} in the temporary folder ($TMPDIR)", error) from None
    except BaseException:
        _remove(temporary)
        raise
    return prefix + name


def as_shown(text: str) -> str:
    """A path or a message, with each unpacked file named by its archive and its place in that."""
    for prefix in _prefixes:
        text = text.replace(prefix, "")
    return text


def is_unpacked(path: str) -> bool:
    return path.startswith(tuple(_prefixes))


@contextlib.contextmanager
def naming_archives() -> Iterator[None]:
    """Errors from the block name files `as_shown`."""
    try:
        yield
    except IrdumpError as error:
        error.args = tuple(map(as_shown, error.args))
        if isinstance(error, InputError):
            error.file, error.cause, error.help = map(as_shown, (error.file, error.cause, error.help))
        raise


@contextlib.contextmanager
def removing_unpacked() -> Iterator[None]:
    """For a command, which ends without Python's exit handlers. What the block unpacks is removed after it."""
    earlier = len(_temporary_folders)
    try:
        yield
    finally:
        _unpacked.clear()
        try:
            _remove(*_temporary_folders[earlier:])
        finally:  # A signal may have cut that short, and a second one is ignored.
            _remove(*_temporary_folders[earlier:])


def _remove(*folders: str) -> None:
    for folder in folders:
        import shutil  # Most commands unpack nothing, and do not pay for the import.

        shutil.rmtree(folder, ignore_errors=True)
